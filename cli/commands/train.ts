import { accessSync, constants, statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { getAlgorithmMetadata } from '../../shared/algorithms/registry.ts';
import { InputError } from '../../shared/domain/errors.ts';
import { encodeModel } from '../../shared/library/saved-model.ts';
import { buildModelTables } from '../../shared/training/build-model-tables.ts';
import {
  createFileCommand,
  createFileContext,
  type FileModelFlags,
  printRowProgress,
  printTrainingProgress,
  readFileData,
} from '../file-model.ts';
import { formatCount, printResult } from '../output.ts';
import { parseCount } from '../parsers.ts';
import { writeModelFile } from '../saved-model.ts';

interface Flags extends FileModelFlags {
  out: string;
  threads?: number;
}

/** Runs before training, so that a wrong path fails at once. */
function validateOutputPath(outputPath: string, inputPaths: (string | undefined)[]): void {
  const output = statSync(outputPath, { throwIfNoEntry: false });
  if (output?.isDirectory()) throw new InputError(`--out ${outputPath} is a directory, expected a file`);
  accessSync(output ? outputPath : dirname(outputPath), constants.W_OK);
  for (const path of inputPaths) {
    const input = path === undefined ? undefined : statSync(path, { throwIfNoEntry: false });
    if (output?.isFile() && input?.dev === output.dev && input.ino === output.ino) {
      throw new InputError(`--out ${outputPath} would overwrite the input file ${path}`);
    }
  }
}

export const trainCommand = createFileCommand('train', 'train a model and save it, for --model and loadModel')
  .requiredOption('--out <file>', "where to save the model, which contains users' histories")
  .option('--threads <count>', 'threads to compute on (default: one per core)', parseCount)
  .action(async (file: string, flags: Flags) => {
    validateOutputPath(flags.out, [file, flags.items, flags.connections]);
    const startTime = performance.now();
    const data = await readFileData(file, flags);
    const readEndTime = performance.now();
    const context = createFileContext(data);
    const { dataset, catalog } = context;
    const building = buildModelTables(dataset, {
      catalog,
      threadCount: flags.threads ?? availableParallelism(),
      onProgress: printTrainingProgress,
      onRows: printRowProgress,
    });
    // The saved model has this memoized table, which is counted here while a worker fits the ranker.
    const counting = setImmediate().then(context.model.getActivity);
    const [{ parameters, tables }] = await Promise.all([building, counting]);
    const chunks = encodeModel(context, getAlgorithmMetadata(parameters), tables);
    const seconds = { read: (readEndTime - startTime) / 1000, compute: (performance.now() - readEndTime) / 1000 };
    await writeModelFile(flags.out, chunks);
    const counts = { users: dataset.interactions.users.length, items: dataset.interactions.items.length };
    printResult(
      flags,
      { ...counts, seconds },
      () =>
        `Saved ${flags.out}, with ${formatCount(counts.users)} users and ${formatCount(counts.items)} items: read in ${seconds.read.toFixed(2)} s, computed in ${seconds.compute.toFixed(2)} s`,
    );
  });
