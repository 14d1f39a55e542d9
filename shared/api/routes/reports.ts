import * as z from 'zod/mini';
import { InputError, quote } from '../../domain/errors.ts';
import { toEpochMs } from '../../domain/events/time.ts';
import { DAY_MS } from '../../domain/limits.ts';
import { idParameter } from '../../domain/list-queries.ts';
import { experimentReportSchema, placementReportSchema } from '../../domain/reports/responses.ts';
import { readExperimentReport, readPlacementReport } from '../../services/report.ts';
import { defineRoute } from '../route.ts';

const DATE_ONLY = /^\d{4}-?\d\d-?\d\d$/;
const MAX_TIME = Date.UTC(10_000, 0);

/** Returns the UTC day of a bound. As `to`, a date includes that day, and a time is exclusive. */
function parseDay(text: string | undefined, field: 'from' | 'to'): number | undefined {
  if (text === undefined) return undefined;
  const time = toEpochMs(text);
  if (!(time < MAX_TIME)) {
    throw new InputError(
      `${field} must be a date such as 2027-01-31, ISO 8601, or an epoch time, not ${quote(text)}`,
      field,
    );
  }
  return Math.floor((field === 'to' && !DATE_ONLY.test(text) ? time - 1 : time) / DAY_MS);
}

export const reportRoutes = {
  placementReport: defineRoute({
    method: 'GET',
    path: '/v1/reports/placements',
    grant: 'admin',
    servedBy: 'admin',
    description: 'Report impressions, clicks and attributed revenue by placement and UTC day, as of the last rebuild',
    request: z.strictObject({ from: z.optional(z.string()), to: z.optional(z.string()) }),
    parameters: {
      from: 'The first day, or a time in it. The default is the first with traffic',
      to: 'The last day, or a time in it. The default is the last with traffic',
    },
    response: placementReportSchema,
    example: { from: '2027-01-01', to: '2027-01-31' },
    handle(runtime, { from, to }) {
      const [firstDay, lastDay] = [parseDay(from, 'from'), parseDay(to, 'to')];
      if (firstDay !== undefined && lastDay !== undefined && firstDay > lastDay) {
        throw new InputError(`to must be later than from, ${quote(from)}, not ${quote(to)}`, 'to');
      }
      return readPlacementReport(runtime, { firstDay, lastDay });
    },
  }),

  experimentReport: defineRoute({
    method: 'GET',
    path: '/v1/reports/experiments',
    grant: 'admin',
    servedBy: 'admin',
    description: "Compare an experiment's variants by conversion and revenue per exposed user, as of the last rebuild",
    request: z.strictObject({ experiment: idParameter, run: z.optional(idParameter) }),
    parameters: { experiment: "An experiment's id", run: 'The key of one of its runs. The default is the latest' },
    response: experimentReportSchema,
    example: { experiment: 'home-1' },
    handle: (runtime, { experiment, run }) => readExperimentReport(runtime, experiment, run),
  }),
};
