import { REFRESH_PARTITION_PREFIX } from '../deployment/contract.ts';
import type { ItemStatistics } from '../domain/reports/item-statistics.ts';
import type { Settings } from '../domain/settings.ts';
import type { ReportDelta } from '../evaluation/online/delta.ts';
import type { ReportSnapshot } from '../evaluation/online/snapshot.ts';
import { CatalogStore } from './catalog.ts';
import { ChangeFeed } from './change-feed.ts';
import { ControlStore, type ModelRow } from './control.ts';
import { type DocumentRow, DocumentStore } from './document-store.ts';
import { EventScanner } from './event-scanner.ts';
import { MarkerStore } from './markers.ts';
import { CHUNK_BYTES } from './packing.ts';
import { PlacementStore } from './placements.ts';
import type { RatingRow } from './rating-rows.ts';
import { RatingStore } from './ratings.ts';
import { RecordPager } from './record-pages.ts';
import {
  CONTENT_REFRESH_CODEC,
  type ContentRefresh,
  POPULARITY_REFRESH_CODEC,
  type PopularityRefresh,
} from './refresh-codec.ts';
import { ITEM_STATISTICS_CODEC, REPORT_DELTA_CODEC, SNAPSHOT_CODEC } from './report-codec.ts';
import { type DatabaseClient, Table } from './table.ts';
import { WebhookStateStore } from './webhook-states.ts';

export interface TableNames {
  ratings: string;
  similarities: string;
  catalog: string;
}

export interface Stores {
  ratings: RatingStore;
  changeFeed: ChangeFeed;
  recordPager: RecordPager;
  eventScanner: EventScanner;
  markers: MarkerStore;
  webhookStates: WebhookStateStore;
  control: ControlStore;
  modelRows: Table<ModelRow>;
  catalog: CatalogStore;
  placements: PlacementStore;
  reportStore: DocumentStore<ReportSnapshot>;
  itemStatisticsStore: DocumentStore<ItemStatistics>;
  reportDeltaStore: DocumentStore<ReportDelta>;
  popularityRefreshStore: DocumentStore<PopularityRefresh>;
  contentRefreshStore: DocumentStore<ContentRefresh>;
}

export function openStores(connection: DatabaseClient, tables: TableNames, settings: Settings): Stores {
  const ratingRows = new Table<RatingRow>(connection, tables.ratings);
  const modelRows = new Table<ModelRow>(connection, tables.similarities);
  const documentRows = new Table<DocumentRow>(connection, tables.catalog);
  const changeFeed = new ChangeFeed(new Table(connection, tables.ratings));
  return {
    ratings: new RatingStore(ratingRows, changeFeed, settings),
    changeFeed,
    recordPager: new RecordPager(ratingRows),
    eventScanner: new EventScanner(ratingRows, settings),
    markers: new MarkerStore(ratingRows, changeFeed),
    webhookStates: new WebhookStateStore(new Table(connection, tables.ratings)),
    control: new ControlStore(modelRows),
    modelRows,
    placements: new PlacementStore(new Table(connection, tables.catalog)),
    reportStore: new DocumentStore(documentRows, 'reports', SNAPSHOT_CODEC),
    itemStatisticsStore: new DocumentStore(documentRows, 'item-statistics', ITEM_STATISTICS_CODEC),
    reportDeltaStore: new DocumentStore(documentRows, `${REFRESH_PARTITION_PREFIX}reports`, REPORT_DELTA_CODEC),
    popularityRefreshStore: new DocumentStore(
      documentRows,
      `${REFRESH_PARTITION_PREFIX}popularity`,
      POPULARITY_REFRESH_CODEC,
      // No request polls this head: the control row says when it has changed.
      CHUNK_BYTES,
    ),
    contentRefreshStore: new DocumentStore(documentRows, `${REFRESH_PARTITION_PREFIX}content`, CONTENT_REFRESH_CODEC),
    catalog: new CatalogStore(new Table(connection, tables.catalog)),
  };
}
