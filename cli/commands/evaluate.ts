import { Option } from 'commander';
import { PROTOCOLS } from '../../shared/dataset/protocols.ts';
import { SPLITS } from '../../shared/dataset/split.ts';
import { LIMITS } from '../../shared/domain/limits.ts';
import { DEFAULT_METHOD } from '../../shared/domain/list-queries.ts';
import { evaluateRatings } from '../../shared/evaluation/ratings.ts';
import { createInMemoryContext } from '../../shared/training/in-memory-model.ts';
import { trainModel } from '../../shared/training/train-model.ts';
import { describeErrors, describeRanking } from '../evaluate/describe.ts';
import { evaluateRanking, type RankingFlags } from '../evaluate/ranking.ts';
import { readSplit } from '../evaluate/read-split.ts';
import { createFileCommand } from '../file-model.ts';
import { createMethodOption } from '../list-options.ts';
import { printResult } from '../output.ts';
import { createRangeParser, parseCount } from '../parsers.ts';

function parseLength(text: string): number {
  createRangeParser(1, LIMITS.listLength)(text);
  return parseCount(text);
}

/** `alsoliked evaluate`. */
export const evaluateCommand = createFileCommand(
  'evaluate',
  'measure accuracy on held-out events, beside simple baselines',
)
  .addOption(new Option('--test <file>', 'the held-out events (default: a fifth of FILE)').conflicts('saveSplit'))
  .addOption(
    new Option('--split <how>', 'what to hold out (default: a fifth, by time if FILE has times)').choices([
      ...SPLITS,
      ...PROTOCOLS,
    ]),
  )
  .option('--repeats', "split by time and count repeat purchases, against each user's most-ordered items")
  .option('--folds <file>', 'the test users of last-basket: fold, user, part (default: all users)')
  .option('--fold <name>', 'the fold of that file (default: 0)')
  .option('--save-split <directory>', 'write train.csv and test.csv, for another system to learn from')
  .option('-k, --k <count>', 'the length of each list (default: 20; 10 for leave-one-out and last-basket)', parseLength)
  .option('--no-fill', 'do not backfill a short list')
  .option('--against <file>', "also score another system's lists: user, item, and rank or score")
  .option('--against-columns <pairs>', 'which column of that file holds which field, such as user=Buyer,rank=Place')
  .addOption(
    new Option('--ratings', 'measure predicted ratings instead of lists').conflicts(['against', 'k', 'repeats']),
  )
  .addOption(createMethodOption())
  .option('--threads <count>', 'threads to compute on (default: one a core)', parseCount)
  .action(async (file: string, flags: RankingFlags & { ratings?: boolean }) => {
    const data = await readSplit(file, flags);
    if (!flags.ratings) return printResult(flags, await evaluateRanking(data, flags), describeRanking);
    const model = trainModel(data.train, { algorithms: ['matrixFactorization'] });
    const context = createInMemoryContext(model, { connections: data.connections });
    const errors = evaluateRatings(context, data.test, flags.method ?? DEFAULT_METHOD);
    printResult(flags, { ...errors, split: data.split }, describeErrors);
  });
