import type { JSX } from 'preact';
import { getInterval, type Schedule } from '../../../shared/domain/placements/placement.ts';
import { InputField } from '../../components/fields.tsx';

/** Formats `time` as `YYYY-MM-DDTHH:mm` in the browser's time zone. */
function toLocalTime(time: number): string {
  return new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

interface BoundProps {
  /** Epoch milliseconds. Infinite if the interval is open on this side. */
  time: number;
  isEnd?: boolean;
  onChange(time: string | undefined): void;
}

/** Edits a bound as a local day, or as a local time if it is not at midnight. The last day is inclusive. */
function BoundField({ time, isEnd = false, onChange }: BoundProps): JSX.Element {
  const isSet = Number.isFinite(time);
  const hasTimeOfDay = isSet && !toLocalTime(time).endsWith('T00:00');
  const handleInput = (text: string): void => {
    const date = new Date(hasTimeOfDay ? text : `${text}T${isEnd ? 24 : '00'}:00`);
    if (text === '') onChange(undefined);
    // A year has fewer than four digits while it is being typed.
    else if (date.getFullYear() >= 1970) onChange(date.toISOString());
  };
  return hasTimeOfDay ? (
    <InputField
      label={isEnd ? 'Until' : 'From'}
      type="datetime-local"
      value={toLocalTime(time)}
      onInput={handleInput}
    />
  ) : (
    <InputField
      label={isEnd ? 'Last day' : 'First day'}
      type="date"
      max="9998-12-31"
      value={isSet ? toLocalTime(time - Number(isEnd)).slice(0, 10) : ''}
      onInput={handleInput}
    />
  );
}

export function ScheduleFields<Rule extends Schedule>(props: { rule: Rule; onChange(rule: Rule): void }): JSX.Element {
  const { rule, onChange } = props;
  const [start, end] = getInterval(rule);
  return (
    <>
      <BoundField time={start} onChange={(startsAt) => onChange({ ...rule, startsAt })} />
      <BoundField time={end} isEnd onChange={(endsAt) => onChange({ ...rule, endsAt })} />
    </>
  );
}

/** Labels a rule that does not apply now. */
export function ScheduleTag({ rule }: { rule: Schedule }): JSX.Element | null {
  const [start, end] = getInterval(rule);
  if (Date.now() >= end) return <span class="tag">Ended</span>;
  return Date.now() < start ? <span class="tag busy">Scheduled</span> : null;
}
