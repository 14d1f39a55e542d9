import { mineRules, type Rule, type RuleLimits } from '../../shared/algorithms/baskets/rules.ts';
import type { Catalog } from '../../shared/domain/catalog/catalog.ts';
import { InputError } from '../../shared/domain/errors.ts';
import { createModelCommand, type FileModelFlags, loadContext } from '../file-model.ts';
import { formatNumber, printEmpty, printNotice, printResult } from '../output.ts';
import { parseCount, parseNumber } from '../parsers.ts';

function validateLimits({ support, confidence, maxSize }: RuleLimits): void {
  if (support <= 0 || support > 1) throw new InputError('--support must be above 0 and at most 1, such as 0.01');
  if (confidence < 0 || confidence > 1) throw new InputError('--confidence must be from 0 to 1, such as 0.5');
  if (maxSize === 1) throw new InputError('--max-size must be at least 2: it counts both sides of a rule');
}

/** The columns have fixed widths, since there may be a million lines. */
function formatLine(metrics: string[], rule: string): string {
  return metrics.map((text) => text.padEnd(13)).join('') + rule.replaceAll('\n', ' ');
}

function describeRules(rules: Rule[], catalog: Catalog): string {
  const getLabel = (id: string): string => catalog.get(id)?.title?.slice(0, 40) || id;
  const lines = rules.map((rule) =>
    formatLine(
      [rule.lift, rule.confidence, rule.support].map(formatNumber),
      `${rule.if.map(getLabel).join(', ')} → ${getLabel(rule.then)}`,
    ),
  );
  return `${formatLine(['lift', 'confidence', 'support'], 'rule')}\n${lines.join('\n')}`;
}

export const rulesCommand = createModelCommand('rules', 'mine association rules from orders')
  .option('--support <share>', 'the share of all baskets that must hold a whole rule', parseNumber, 0.01)
  .option('--confidence <share>', 'the share of baskets with the left side that must hold the right', parseNumber, 0.5)
  .option('--max-size <count>', 'items in a rule, both sides together (default: any)', parseCount)
  .action(async (file: string | undefined, flags: FileModelFlags & RuleLimits) => {
    validateLimits(flags);
    const { dataset, catalog } = await loadContext(file, flags);
    if (dataset.baskets.rowCount === 0) printNotice("There are no orders, so each user's liked items are a basket.");
    const rules = mineRules(dataset, flags);
    const reason = `no item set reaches --support ${flags.support} and --confidence ${flags.confidence}`;
    if (rules.length > 0) printResult(flags, { rules }, () => describeRules(rules, catalog));
    else printEmpty(flags, { rules }, `No rules: ${reason}. Try lower values.`);
  });
