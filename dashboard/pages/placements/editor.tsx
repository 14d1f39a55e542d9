import type { JSX, RefObject } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { Placement, Variant } from '../../../shared/domain/placements/placement.ts';
import { api } from '../../api.ts';
import { Card, Heading } from '../../components/card.tsx';
import { ConfirmDialog } from '../../components/dialog.tsx';
import { IdField } from '../../components/fields.tsx';
import { EmptyState, ErrorAlert } from '../../components/states.tsx';
import { useMutation } from '../../hooks.ts';
import { buildLink, navigate, type Route, setQueryParameters } from '../../route.ts';
import { getDefinition, isEqual, listChanges, setDefinition } from './definition.ts';
import { DefinitionCards } from './definition-cards.tsx';
import { type Draft, rebaseDraft, useDraft } from './draft.ts';
import { describeError } from './errors.ts';
import { ExperimentCard } from './experiment-card.tsx';
import { Preview } from './preview.tsx';

/** Revision 0 makes the service reject an id that is in use. */
const NEW_PLACEMENT: Placement = { id: '', revision: 0, type: 'recommendations', parameters: { n: 8 } };

/** Returns what saving the draft does to a running experiment, if anything. */
function getExperimentEffect({ base, edited }: Draft): 'ends' | 'restarts' | undefined {
  if (!base.experiment) return undefined;
  if (base.experiment.id !== edited.experiment?.id) return 'ends';
  const [before, after] = [base, edited].map((placement) =>
    placement.experiment?.variants.map(({ id, weight = 1 }, index) => [id, weight, getDefinition(placement, index)]),
  );
  return isEqual(before, after) ? undefined : 'restarts';
}

function ConflictNotice({
  draft,
  latest,
  onResolve,
}: {
  draft: Draft;
  latest?: Placement;
  onResolve(draft?: Draft): void;
}): JSX.Element {
  const { base, edited } = draft;
  const keepEdits = (): void =>
    onResolve(latest ? rebaseDraft(draft, latest) : { base: NEW_PLACEMENT, edited: { ...edited, revision: 0 } });
  return (
    <div class="notice warning" role="alert">
      <p>
        <strong>Someone else {latest ? 'changed' : 'deleted'} this placement while you were editing.</strong>{' '}
        {latest &&
          `They changed: ${listChanges(base, latest).join(', ') || 'nothing that shows'}. You changed: ${listChanges(base, edited).join(', ')}. Combining keeps both, and yours where they clash. You can check it before you save.`}
      </p>
      <div class="actions">
        <button type="button" class="primary" onClick={keepEdits}>
          {latest ? 'Combine the changes' : 'Keep my version'}
        </button>
        <button type="button" onClick={() => onResolve()}>
          Discard mine
        </button>
      </div>
    </div>
  );
}

function VariantTabs(props: {
  variants: Variant[];
  selectedIndex: number;
  onSelect(index: number): void;
}): JSX.Element {
  const { variants, selectedIndex, onSelect } = props;
  return (
    <div class="card variant-tabs">
      <fieldset class="segments" aria-label="List to edit">
        {['All variants', ...variants.map(({ id }) => id)].map((label, index) => (
          <button
            key={index}
            type="button"
            aria-pressed={index - 1 === selectedIndex}
            onClick={() => onSelect(index - 1)}
          >
            {label || 'Unnamed'}
          </button>
        ))}
      </fieldset>
      <p class="hint">
        {selectedIndex < 0
          ? 'Changes apply to each variant that has no setting of its own.'
          : `Changes apply only to “${variants[selectedIndex].id}”.`}
      </p>
    </div>
  );
}

/** In a narrow viewport the preview is below the form. Scrolls to it, and back to the previous offset. */
function PreviewToggle({ preview }: { preview: RefObject<HTMLElement | null> }): JSX.Element {
  const [returnOffset, setReturnOffset] = useState<number>();
  const togglePreview = (): void => {
    setReturnOffset(returnOffset === undefined ? scrollY : undefined);
    if (returnOffset === undefined) preview.current?.scrollIntoView();
    else scrollTo(0, returnOffset);
  };
  return (
    <button type="button" class="narrow-only" onClick={togglePreview}>
      {returnOffset === undefined ? 'Preview' : 'Back'}
    </button>
  );
}

interface EditorProps extends Pick<Route, 'query'> {
  /** Empty for a new placement. */
  id: string;
  placements: Placement[];
  experimentIds: string[];
  reload(): void;
}

export function Editor({ id, placements, experimentIds, reload, query }: EditorProps): JSX.Element {
  const [draft, storeDraft] = useDraft(id);
  const loadedPlacements = useRef(placements);
  loadedPlacements.current = placements;
  // The response to the last save, which overrides `stalePlacements` until they are reloaded.
  const [saved, setSaved] = useState<{ placement: Placement; stalePlacements: Placement[] }>();
  const [selectedIndex, setSelectedIndex] = useState(-1);
  const [dialog, setDialog] = useState<'save' | 'delete'>();
  const { pending, error, mutate, clearError } = useMutation(reload);
  const setDraft = (next?: Draft): void => {
    clearError();
    storeDraft(next);
  };
  const form = useRef<HTMLFormElement>(null);
  const preview = useRef<HTMLDivElement>(null);
  const stored = id ? placements.find((candidate) => candidate.id === id) : NEW_PLACEMENT;
  const latest = saved?.stalePlacements === placements ? saved.placement : stored;
  const placement = draft?.edited ?? latest;
  if (!placement) {
    return (
      <EmptyState title="There is no such placement">
        <a href={buildLink('placements')}>See all placements</a>
      </EmptyState>
    );
  }
  const variants = placement.experiment?.variants ?? [];
  const variantIndex = selectedIndex < variants.length ? selectedIndex : -1;
  const hasConflict = !pending && draft !== undefined && draft.base.revision !== (latest?.revision ?? 0);
  const isNameTaken = !id && !pending && placements.some((other) => other.id === placement.id);
  const experimentEffect = draft && getExperimentEffect(draft);
  const updatePlacement = (edited: Placement): void => setDraft({ base: draft?.base ?? placement, edited });
  const selectVariant = (index: number): void => {
    setSelectedIndex(index);
    setQueryParameters({ variant: index < 0 ? '' : String(index) });
  };
  const savePlacement = (): void =>
    mutate(async () => {
      const response = await api.putPlacements({ placements: [placement] });
      setSaved({ placement: response.placements[0], stalePlacements: loadedPlacements.current });
      setDraft(undefined);
      if (!id) setQueryParameters({ id: placement.id, new: '' });
    });
  const requestSave = (): void => {
    if (!draft || isNameTaken || !form.current?.reportValidity()) return;
    if (experimentEffect) setDialog('save');
    else savePlacement();
  };
  const deletePlacement = (): void =>
    mutate(async () => {
      await api.deletePlacements({ placement: [id], revision: placement.revision });
      setDraft(undefined);
      navigate(buildLink('placements'));
    });
  return (
    <>
      <div class="page-header">
        <Heading title={id || 'New placement'}>
          <a href={buildLink('placements')}>All placements</a>
        </Heading>
        {id && (
          <div class="actions">
            <a class="button" href={buildLink('reports', { placement: id })}>
              Report
            </a>
            <button type="button" onClick={() => setDialog('delete')}>
              Delete
            </button>
          </div>
        )}
      </div>
      <div class="editor">
        <form class="stack" ref={form} inert={pending} onSubmit={(event) => event.preventDefault()}>
          {!id && (
            <Card title="Name" hint="Your site asks for the list by this name, so it cannot be changed later.">
              <IdField
                label="Placement name"
                placeholder="such as checkout"
                value={placement.id}
                onInput={(name) => updatePlacement({ ...placement, id: name })}
              />
              {isNameTaken && <ErrorAlert error={{ message: `There is already a placement named ${placement.id}.` }} />}
            </Card>
          )}
          {variants.length > 0 && (
            <VariantTabs variants={variants} selectedIndex={variantIndex} onSelect={selectVariant} />
          )}
          <DefinitionCards
            definition={getDefinition(placement, variantIndex)}
            onChange={(definition) => updatePlacement(setDefinition(placement, variantIndex, definition))}
          />
          <ExperimentCard
            placement={placement}
            usedIds={experimentIds}
            onChange={updatePlacement}
            onEditVariant={(index) => {
              selectVariant(index);
              form.current?.scrollIntoView();
            }}
          />
        </form>
        <div class="preview" ref={preview}>
          <Preview placement={placement} query={query} />
        </div>
      </div>
      <section class="save-bar" aria-label="Changes">
        <ErrorAlert error={hasConflict || isNameTaken ? undefined : describeError(error)} />
        {hasConflict ? (
          <ConflictNotice draft={draft} latest={latest} onResolve={setDraft} />
        ) : (
          <div class="actions">
            <p role="status">
              {draft ? 'Unsaved changes' : saved ? 'Saved. Live in 5 seconds.' : id && 'This is live.'}
            </p>
            <PreviewToggle preview={preview} />
            {draft && (
              <button type="button" onClick={() => setDraft(undefined)}>
                Discard
              </button>
            )}
            <button
              type="button"
              class="primary"
              aria-disabled={!draft || pending || isNameTaken}
              onClick={requestSave}
            >
              Save
            </button>
          </div>
        )}
      </section>
      {dialog === 'save' && (
        <ConfirmDialog
          title={`This ${experimentEffect} the experiment`}
          actions={{ [experimentEffect === 'ends' ? 'Save and end it' : 'Save and restart']: savePlacement }}
          onClose={() => setDialog(undefined)}
        >
          {experimentEffect === 'ends'
            ? 'No variant is adopted.'
            : 'Results from before and after a change cannot be mixed, so counting starts again from zero.'}{' '}
          The results so far stay under Experiments.
        </ConfirmDialog>
      )}
      {dialog === 'delete' && (
        <ConfirmDialog
          title={`Delete ${id}?`}
          actions={{ 'Delete the placement': deletePlacement }}
          onClose={() => setDialog(undefined)}
        >
          Pages that ask for it get no products. Its past figures stay in the reports.
        </ConfirmDialog>
      )}
    </>
  );
}
