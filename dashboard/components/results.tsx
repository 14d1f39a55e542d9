import type { ComponentChildren, JSX } from 'preact';
import type { ItemLookup, Result, ResultList } from '../api.ts';
import { formatNumber, formatPercent, getTitle } from '../format.ts';
import type { QueryState } from '../hooks.ts';
import { ItemRow } from './items.tsx';
import { useReorderAnimation } from './reorder-animation.ts';
import { QueryView } from './states.tsx';

const RULE_SOURCES: string[] = ['pinned', 'promoted', 'exploration'];

interface ListProps {
  /** Shows positions instead of scores, and labels only the results that a placement's rule put there. */
  numbered?: boolean;
  /** Shown when the list has no items. */
  empty: ComponentChildren;
  /** The source whose scores are shown. Scores of other sources are not comparable, so those results get a label. */
  source?: Result['source'];
  /** False for a list about one item, where the reason is always that item. */
  showReasons?: boolean;
  /** Ids that the compared list also contains. */
  sharedIds?: string[];
  onSelect?(id: string): void;
  /** Called with `because` of the hovered or focused result. */
  onHighlight?(because: string[]): void;
}

function Reason({ because, getItem }: { because: string[]; getItem: ItemLookup }): JSX.Element {
  return (
    <>
      Because of{' '}
      {because.map((id, index) => (
        <span key={id}>
          {index > 0 && ' · '}
          <bdi class={index === 0 ? 'primary-reason' : undefined}>{getTitle(getItem(id))}</bdi>
        </span>
      ))}
    </>
  );
}

function ResultRows({
  results,
  getItem,
  source = 'collaborative',
  showReasons = true,
  ...props
}: ResultList & ListProps): JSX.Element {
  const list = useReorderAnimation(results.map(({ id }) => id));
  const scores = results.flatMap((result) => (result.source === source ? result.score : []));
  const decimals = scores.every(Number.isInteger) ? 0 : scores[0] < 1 ? 3 : 2;
  const renderDetail = ({ because, confidence, lift }: Result): ComponentChildren => {
    if (confidence !== undefined && lift !== undefined)
      return `In ${formatPercent(confidence)} of its orders · ${formatNumber(lift)}× the usual rate`;
    return showReasons && because?.length ? <Reason because={because} getItem={getItem} /> : undefined;
  };
  return (
    <ol
      class={props.numbered ? 'rows numbered' : 'rows'}
      ref={list}
      onPointerLeave={() => props.onHighlight?.([])}
      onFocusOut={() => props.onHighlight?.([])}
    >
      {results.map((result) => {
        const highlightReasons = (): void => props.onHighlight?.(result.because ?? []);
        return (
          <li key={result.id} onPointerEnter={highlightReasons} onFocusIn={highlightReasons}>
            <ItemRow item={getItem(result.id)} detail={renderDetail(result)} onSelect={props.onSelect}>
              {props.sharedIds?.includes(result.id) && <span class="tag success">Both</span>}
              {props.numbered ? (
                RULE_SOURCES.includes(result.source) && <span class="tag source busy">{result.source}</span>
              ) : result.source === source ? (
                <span class="score">
                  {result.score.toFixed(decimals)}
                  <i style={{ '--ratio': scores[0] && result.score / scores[0] }} />
                </span>
              ) : (
                <span class="tag source">{result.source}</span>
              )}
            </ItemRow>
          </li>
        );
      })}
    </ol>
  );
}

export function Results({ query, ...props }: { query: QueryState<ResultList> } & ListProps): JSX.Element {
  return (
    <QueryView query={query}>
      {(list) => (list.results.length > 0 ? <ResultRows {...list} {...props} /> : props.empty)}
    </QueryView>
  );
}
