import type { ServingContext } from '../algorithms/serving-context.ts';
import { awaitValue, type Task } from '../algorithms/task.ts';
import type { Catalog } from '../domain/catalog/catalog.ts';
import type { Entry } from '../domain/catalog/entry.ts';
import { CONTENT_FIELDS } from '../domain/catalog/item.ts';
import type { Settings } from '../domain/settings.ts';

type CoverageContext = Pick<ServingContext, 'settings' | 'catalog' | 'model'>;

/** Coverage is exact up to this many pages of the popularity ranking, and sampled at even intervals beyond. */
const MAX_SAMPLED_PAGES = 4;

/** An entry that holds only `hidden` is stock information, and no evidence that the catalog is complete. */
function describesProduct(entry: Entry): boolean {
  return entry.hidden === undefined || entry.parent !== undefined || CONTENT_FIELDS.some((field) => field in entry);
}

/** Returns the indices of the pages that `resolveCatalogOnly` reads from a popularity ranking of `pageCount` pages. */
export function getCoveragePages({ catalogOnly }: Settings, pageCount: number): number[] {
  const length = catalogOnly === 'auto' ? Math.min(pageCount, MAX_SAMPLED_PAGES) : 0;
  return Array.from({ length }, (_, sample) => Math.floor((sample * pageCount) / length));
}

/** Returns the number of sampled items that the catalog describes, less the number of the others. */
function* computeMargin({ settings, catalog, model }: CoverageContext): Task<number> {
  let [itemCount, coveredCount] = [0, 0];
  for (const pageIndex of getCoveragePages(settings, model.metadata.popularPages)) {
    const [{ ids }] = yield* awaitValue(model.readPopularPages(pageIndex, pageIndex + 1));
    for (const id of ids) {
      if (catalog.getEntry(id)?.deleted) continue;
      itemCount++;
      if (catalog.getFamily(id).some(describesProduct)) coveredCount++;
    }
  }
  return coveredCount * 2 - itemCount;
}

/** Returns the margin nearest to 0 that the changes since `revision` allow, or undefined if they may reverse its sign. */
function boundMargin(catalog: Catalog, revision: number, margin: number): number | undefined {
  if (revision === catalog.revision) return margin;
  const changedIds = catalog.getChangedProductIds(revision)?.values();
  const maxShift = changedIds?.reduce((sum, id) => sum + 2 * catalog.getFamilyIds(id).length, 0) ?? Infinity;
  return maxShift < Math.abs(margin) ? margin - Math.sign(margin) * maxShift : undefined;
}

/** Resolves the `catalogOnly` setting. `auto` is true once the catalog describes over half of the items with events. */
export function* resolveCatalogOnly(context: CoverageContext): Task<boolean> {
  const { settings, catalog, model } = context;
  if (settings.catalogOnly !== 'auto') return settings.catalogOnly;
  const { revision } = catalog;
  if (revision === 0) return false;
  const { coverage } = model.workspace;
  const bound = coverage?.catalog === catalog ? boundMargin(catalog, coverage.revision, coverage.margin) : undefined;
  const margin = bound ?? (yield* computeMargin(context));
  model.workspace.coverage = { catalog, revision, margin };
  return margin > 0;
}
