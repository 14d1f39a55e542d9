import { setFlagsFromString } from 'node:v8';
import { getVariable, readDeployment } from '../shared/services/environment.ts';
import { hashBundle } from '../shared/services/rebuild/fingerprint.ts';
import { createRebuildHandler } from '../shared/services/rebuild/handler.ts';
import { createRuntime } from '../shared/services/runtime.ts';
import { createRebuildLauncher } from '../shared/storage/launcher.ts';
import { createExecutionStarter } from '../shared/storage/state-machine.ts';
import { WorkBucket } from '../shared/storage/work-bucket.ts';
import { getYoungGenerationMb } from '../shared/training/partitioned/budget.ts';

// Lambda's own flags let each thread's young generation grow to a tenth of the memory, and override NODE_OPTIONS and
// `resourceLimits`. These size the workers'. This thread's can only be kept at its initial size, or left to grow.
setFlagsFromString('--min-semi-space-size=16 --max-semi-space-size=16');
if (getYoungGenerationMb(Number(getVariable('AWS_LAMBDA_FUNCTION_MEMORY_SIZE'))) === 0)
  setFlagsFromString('--semi-space-growth-factor=1');
// By default the old generation may grow to several times its live size between two collections.
setFlagsFromString('--heap-growing-percent=20');

const launchRebuild = createRebuildLauncher(getVariable('AWS_LAMBDA_FUNCTION_NAME'), 'rebuild');
const bucket = new WorkBucket(getVariable('WORK_BUCKET'));

export const handler = createRebuildHandler(
  createRuntime({ ...readDeployment('rebuild'), launchRebuild, snapshotBucket: bucket }),
  hashBundle(import.meta.filename),
  {
    bucket,
    start: createExecutionStarter(getVariable('STATE_MACHINE')),
  },
);
