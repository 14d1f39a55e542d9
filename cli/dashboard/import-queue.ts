import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { countRecords, type ImportJob, isJobActive } from '../../dashboard/protocol.ts';
import { HttpError } from '../../shared/api/http.ts';
import type { Client } from '../../shared/client/index.ts';
import { InputError } from '../../shared/domain/errors.ts';
import { type FileKind, type ReadOptions, toRejection } from '../../shared/io/index.ts';
import { Import } from '../import/run.ts';
import { printNotice } from '../output.ts';
import { revertCatalog, takeCatalogSnapshot } from './catalog-snapshot.ts';
import type { Upload } from './uploads.ts';

const MAX_FINISHED_JOBS = 10;

export interface ImportRequest {
  fileName: string;
  kind: FileKind;
  options: ReadOptions;
  /** The pinned model version that the user agreed to replace. Any other pinned version prevents the rebuild. */
  unpinVersion?: number;
}

/** Runs imports and undos one at a time, and requests a rebuild when the queue drains. */
export class ImportQueue {
  /** Newest first. */
  private readonly jobs: ImportJob[];
  private readonly undoByJob = new WeakMap<ImportJob, () => Promise<void>>();
  private readonly historyPath: string;
  private tail = Promise.resolve();
  private needsRebuild = false;

  /** `historyPath` persists the jobs, so that an import which a shutdown interrupted is reported after the restart. */
  constructor(historyPath: string) {
    this.historyPath = historyPath;
    this.jobs = existsSync(historyPath) ? JSON.parse(readFileSync(historyPath, 'utf8')) : [];
    for (const job of this.jobs.filter(isJobActive)) job.state = 'interrupted';
  }

  listJobs(): ImportJob[] {
    const undoableJob = this.findUndoableJob();
    return this.jobs.map((job) => ({ ...job, canUndo: job === undoableJob }));
  }

  /** Takes ownership of `upload`, and disposes of it when the job ends. */
  enqueueImport(client: Client, upload: Upload, request: ImportRequest): ImportJob {
    const job: ImportJob = { id: randomUUID(), fileName: request.fileName, state: 'queued' };
    const finishedJobs = this.jobs.filter((other) => !isJobActive(other));
    for (const expired of finishedJobs.slice(MAX_FINISHED_JOBS)) this.jobs.splice(this.jobs.indexOf(expired), 1);
    this.jobs.unshift(job);
    this.saveHistory();
    this.enqueueTask(client, job, request.unpinVersion, async () => {
      try {
        await this.runImport(client, job, upload.path, request);
      } catch (error) {
        const message = error instanceof InputError ? toRejection(error).problem : (error as Error).message;
        throw new Error(upload.restoreFileName(message));
      } finally {
        upload[Symbol.dispose]();
      }
      return 'stored';
    });
    return job;
  }

  enqueueUndo(client: Client, jobId: string): ImportJob {
    const job = this.findUndoableJob();
    if (job?.id !== jobId) {
      throw new HttpError(409, `Import ${jobId} cannot be undone: only the latest import of this server run can`);
    }
    this.updateJob(job, { state: 'undoing', error: undefined });
    this.enqueueTask(client, job, undefined, async () => {
      this.needsRebuild = true;
      await this.undoByJob.get(job)?.();
      this.undoByJob.delete(job);
      return 'undone';
    });
    return job;
  }

  /** Imports are undone newest first, since a later file may contain records that an earlier one added. */
  private findUndoableJob(): ImportJob | undefined {
    return this.jobs.some(isJobActive) ? undefined : this.jobs.find((job) => this.undoByJob.has(job));
  }

  private async runImport(client: Client, job: ImportJob, path: string, request: ImportRequest): Promise<void> {
    this.updateJob(job, { state: 'checking' });
    const { settings } = await client.status();
    const fileImport = await Import.check({ [request.kind]: path }, settings, request.options);
    const itemIds = new Set(fileImport.plan.items.map(({ id }) => id));
    const catalogBefore = await takeCatalogSnapshot(client, itemIds);
    let catalogAfter = catalogBefore;
    this.undoByJob.set(job, async () => {
      await fileImport.undo(client);
      await revertCatalog(client, catalogBefore, catalogAfter);
    });
    this.updateJob(job, { state: 'storing', firstWriteAt: Date.now() });
    try {
      const report = await fileImport.store(client, {
        undoable: true,
        onProgress: (done, total) => {
          job.progress = { done, total };
        },
      });
      job.counts = { ...report, cancellations: fileImport.plan.cancellations.length };
    } finally {
      this.needsRebuild ||= !job.counts || countRecords(job.counts) > 0;
      catalogAfter = await takeCatalogSnapshot(client, itemIds);
    }
  }

  private enqueueTask(
    client: Client,
    job: ImportJob,
    unpinVersion: number | undefined,
    task: () => Promise<ImportJob['state']>,
  ): void {
    this.tail = this.tail.then(async () => {
      const result: Partial<ImportJob> = await task().then(
        (state) => ({ state }),
        (error: Error) => ({ state: 'failed', error: error.message }),
      );
      const finishedAt = Date.now();
      // Requested before the job is marked as finished, so that the page's next status shows the rebuild.
      if (this.needsRebuild && !this.jobs.some((other) => other !== job && isJobActive(other))) {
        await this.requestRebuild(client, unpinVersion).catch((error: Error) => {
          result.error ??= `The rebuild could not be requested: ${error.message}`;
        });
      }
      this.updateJob(job, { ...result, finishedAt, progress: undefined });
    });
  }

  private async requestRebuild(client: Client, unpinVersion: number | undefined): Promise<void> {
    this.needsRebuild = false;
    const { pinned, model } = await client.status();
    if (!pinned || model?.version === unpinVersion) await client.rebuild();
  }

  private updateJob(job: ImportJob, changes: Partial<ImportJob>): void {
    Object.assign(job, changes);
    this.saveHistory();
  }

  /** `error` is not persisted, since it can quote cells of the file. */
  private saveHistory(): void {
    const temporaryPath = `${this.historyPath}.tmp`;
    try {
      writeFileSync(temporaryPath, JSON.stringify(this.jobs.map((job) => ({ ...job, error: undefined }))));
      renameSync(temporaryPath, this.historyPath);
    } catch (error) {
      printNotice(`The import history could not be saved: ${(error as Error).message}`);
    }
  }
}
