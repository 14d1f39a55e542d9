import * as z from 'zod/mini';
import { toDotPath } from 'zod/v4/core';
import { InputError, quote } from './errors.ts';

type Issue = z.core.$ZodIssue;

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  tuple: 'a list',
  object: 'an object',
  record: 'an object',
};

function describeIssue(issue: Issue): string {
  switch (issue.code) {
    case 'invalid_type': {
      const expected = TYPE_NAMES[issue.expected] ?? issue.expected;
      return issue.input === undefined
        ? `is required: give ${expected}`
        : `must be ${expected}, not ${quote(issue.input)}`;
    }
    case 'invalid_value':
      return `must be one of ${issue.values.join(', ')}, not ${quote(issue.input)}`;
    case 'too_big':
      return issue.origin === 'array'
        ? `may hold at most ${issue.maximum} entries`
        : `must be at most ${issue.maximum}`;
    case 'too_small':
      if (issue.origin === 'array') return `must hold at least ${issue.minimum}`;
      return `must be ${issue.inclusive ? 'at least' : 'above'} ${issue.minimum}`;
    case 'unrecognized_keys':
      return 'is not a known name: check the spelling, or remove it';
    case 'invalid_key':
      return describeIssue(issue.issues[0]);
    default:
      return issue.message;
  }
}

/** Parses a value, or throws an InputError that names the first bad field. `rootName` names the value itself. */
export function validate<Schema extends z.ZodMiniType>(
  schema: Schema,
  value: unknown,
  rootName: string,
): z.output<Schema> {
  const result = z.safeParse(schema, value, { reportInput: true });
  if (result.success) return result.data;
  const { issues } = result.error;
  // A misspelled key also causes a missing-key issue, so it is reported first.
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0];
  const path = issue.code === 'unrecognized_keys' ? [...issue.path, issue.keys[0].slice(0, 60)] : issue.path;
  const field = toDotPath(path) || rootName;
  throw new InputError(`${field} ${describeIssue(issue)}`, field);
}
