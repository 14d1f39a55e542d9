import type { JSX } from 'preact';
import { LIMITS } from '../../../shared/domain/limits.ts';
import { getWeight } from '../../../shared/domain/placements/experiment.ts';
import type { Placement, Variant } from '../../../shared/domain/placements/placement.ts';
import { Card } from '../../components/card.tsx';
import { AddButton, IdField, NumberField, RowList } from '../../components/fields.tsx';
import { formatPercent } from '../../format.ts';
import { buildLink } from '../../route.ts';
import { describeVariant, getDefinition, listChanges } from './definition.ts';

interface ExperimentCardProps {
  placement: Placement;
  /** The ids of all stored experiments, ended ones included. */
  usedIds: string[];
  onChange(placement: Placement): void;
  onEditVariant(variantIndex: number): void;
}

function createUniqueId(prefix: string, usedIds: string[], firstSuffix: number): string {
  let suffix = firstSuffix;
  while (usedIds.includes(`${prefix}-${suffix}`)) suffix++;
  return `${prefix}-${suffix}`;
}

export function ExperimentCard({ placement, usedIds, onChange, onEditVariant }: ExperimentCardProps): JSX.Element {
  const { experiment } = placement;
  if (!experiment) {
    const addExperiment = (): void => {
      const id = createUniqueId(`${placement.id.slice(0, 36) || 'new'}-test`, usedIds, 1);
      onChange({ ...placement, experiment: { id, variants: [{ id: 'control' }, { id: 'variant-2' }] } });
    };
    return (
      <Card title="Experiment" hint="Split shoppers between versions of this list, to learn which earns more.">
        <AddButton label="Set up an experiment" onClick={addExperiment} />
      </Card>
    );
  }
  const { variants } = experiment;
  const setVariants = (value: Variant[]): void =>
    onChange({ ...placement, experiment: { ...experiment, variants: value } });
  const addVariant = (): void =>
    setVariants([
      ...variants,
      {
        id: createUniqueId(
          'variant',
          variants.map(({ id }) => id),
          variants.length + 1,
        ),
      },
    ]);
  const totalWeight = variants.reduce((sum, variant) => sum + getWeight(variant), 0);
  const areIdentical = variants.every(
    (_, index) => listChanges(getDefinition(placement, 0), getDefinition(placement, index)).length === 0,
  );
  return (
    <Card
      title="Experiment"
      hint="Each shopper always gets the same variant. The others are compared with “control”, or else with the first."
      aside={
        experiment.run && (
          <a class="button" href={buildLink('experiments', { id: experiment.id })}>
            Results
          </a>
        )
      }
    >
      <IdField
        label="Experiment name"
        value={experiment.id}
        onInput={(id) => onChange({ ...placement, experiment: { id, variants } })}
      />
      <RowList noun="Variant" rows={variants} minRowCount={2} onChange={setVariants}>
        {(variant, update, index) => (
          <>
            <IdField label="Variant name" value={variant.id} onInput={(id) => update({ ...variant, id })} />
            <NumberField
              label="Weight"
              min={0.01}
              step="any"
              value={getWeight(variant)}
              onChange={(weight) => update({ ...variant, weight })}
            />
            <button type="button" onClick={() => onEditVariant(index)}>
              Edit its list
            </button>
            <p class="hint full">
              {formatPercent(getWeight(variant) / totalWeight || 0)} of shoppers get:{' '}
              {describeVariant(placement, index)}
            </p>
          </>
        )}
      </RowList>
      {areIdentical && (
        <p class="notice warning">
          The variants show the same list. Edit the list of one, so that there is something to compare.
        </p>
      )}
      <div class="actions">
        {variants.length < LIMITS.variants && <AddButton label="Add a variant" onClick={addVariant} />}
        <button type="button" onClick={() => onChange({ ...placement, experiment: undefined })}>
          Remove the experiment
        </button>
      </div>
    </Card>
  );
}
