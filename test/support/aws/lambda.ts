import { type ChildProcess, fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { REGION } from './template.ts';

export interface FunctionProperties {
  Description: string;
  Code: { S3Key: string };
  Handler: string;
  Environment: { Variables: Record<string, string> };
  MemorySize: number;
  Timeout: number;
  Role: string;
}

export interface InvokeOptions {
  awsRequestId?: string;
  memoryLimitInMB?: string;
  timeoutMs?: number;
  /** Moves the process's clock on first, as if it had been frozen for this long. */
  idleMs?: number;
  /** Whether `peakMb` covers only this invocation, and not the life of the process. */
  resetsPeak?: boolean;
}

interface Outcome {
  payload?: unknown;
  error?: { errorType: string; errorMessage: string };
  ms: number;
  cpuMs: number;
  peakMb: number;
  /** On a process's first invocation: how long the bundle took to load. */
  initMs?: number;
  initCpuMs?: number;
}

interface Sandbox {
  process: ChildProcess;
  nextOutcome(): Promise<Outcome>;
}

const EXIT_OUTCOME: Outcome = {
  error: { errorType: 'Runtime.ExitError', errorMessage: 'Runtime exited' },
  ms: 0,
  cpuMs: 0,
  peakMb: 0,
};

/** A deployed function: the shipped bundle in processes of its own, with only the template's environment. */
export class LocalFunction {
  readonly logs: Record<string, unknown>[] = [];
  onInvoked?: (event: unknown, outcome: Outcome) => void;
  /** Applies to every invocation. */
  defaults: InvokeOptions = {};
  reusesProcesses = true;
  private readonly sandboxes = new Set<Sandbox>();
  private readonly idle: Sandbox[] = [];
  readonly id: string;
  readonly properties: FunctionProperties;
  private readonly assetDirectory: string;
  private readonly endpoints: Record<string, string>;

  constructor(id: string, properties: FunctionProperties, assetDirectory: string, endpoints: Record<string, string>) {
    this.id = id;
    this.properties = properties;
    this.assetDirectory = assetDirectory;
    this.endpoints = endpoints;
  }

  /** Fails as Step Functions would see it: named after the error's type, with Lambda's JSON as the message. */
  async invoke<Payload>(event: unknown, options: InvokeOptions = {}): Promise<Payload> {
    const { MemorySize, Timeout } = this.properties;
    const sandbox = this.idle.pop() ?? (await this.start());
    const context = { awsRequestId: randomUUID(), memoryLimitInMB: String(MemorySize), timeoutMs: Timeout * 1000 };
    sandbox.process.send({ event, ...context, ...this.defaults, ...options });
    const outcome = await sandbox.nextOutcome();
    if (!this.reusesProcesses) {
      this.sandboxes.delete(sandbox);
      sandbox.process.kill();
    } else if (this.sandboxes.has(sandbox)) this.idle.push(sandbox);
    this.onInvoked?.(event, outcome);
    if (outcome.error) throw Object.assign(new Error(JSON.stringify(outcome.error)), { name: outcome.error.errorType });
    return outcome.payload as Payload;
  }

  /** Resolves when no invocation is running. */
  async waitUntilIdle(): Promise<void> {
    while (this.idle.length < this.sandboxes.size) await sleep(20);
  }

  /** Ends every process at once, so the next invocation starts cold. */
  kill(): void {
    for (const sandbox of this.sandboxes) sandbox.process.kill('SIGKILL');
    this.sandboxes.clear();
    this.idle.length = 0;
  }

  getBundlePath(): string {
    const { Code, Handler } = this.properties;
    return join(this.assetDirectory, `asset.${Code.S3Key.replace('.zip', '')}`, `${Handler.split('.')[0]}.mjs`);
  }

  private async start(): Promise<Sandbox> {
    const { Environment, MemorySize } = this.properties;
    const env = {
      ...Environment.Variables,
      ...this.endpoints,
      AWS_LAMBDA_FUNCTION_NAME: this.id,
      AWS_LAMBDA_FUNCTION_MEMORY_SIZE: String(MemorySize),
      // The key tells the endpoint whose role to check.
      AWS_ACCESS_KEY_ID: this.id,
      AWS_SECRET_ACCESS_KEY: 'test',
      AWS_REGION: REGION,
      AWS_EC2_METADATA_DISABLED: 'true',
    };
    const stdio = ['ignore', 'pipe', 'inherit', 'ipc'] as const;
    const child = fork(new URL('lambda-process.mjs', import.meta.url), [this.getBundlePath()], {
      env,
      // Lambda's runtime sizes the heap by the function's memory.
      execArgv: [
        `--max-semi-space-size=${Math.floor(MemorySize / 20)}`,
        `--max-old-space-size=${Math.floor(0.9 * MemorySize)}`,
      ],
      stdio: [...stdio],
    });
    const lines = createInterface(child.stdout as Readable)[Symbol.asyncIterator]();
    const nextOutcome = async (): Promise<Outcome> => {
      for (let line = await lines.next(); !line.done; line = await lines.next()) {
        const parsed = JSON.parse(line.value);
        if (parsed.outcome) return parsed.outcome;
        this.logs.push(parsed);
      }
      this.sandboxes.delete(sandbox);
      return EXIT_OUTCOME;
    };
    const sandbox = { process: child, nextOutcome };
    this.sandboxes.add(sandbox);
    if ((await nextOutcome()) === EXIT_OUTCOME) throw new Error(`${this.id} did not load`);
    return sandbox;
  }
}
