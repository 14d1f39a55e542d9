import { InputError } from './errors.ts';

/** Converts every entry of a list, so that an InputError names the entry as well as its field: `events[3].at`. */
export function convertEach<From, To>(list: Iterable<From>, name: string, convert: (entry: From) => To): To[] {
  return Array.from(list, (entry, index) => {
    try {
      if (typeof entry !== 'object' || entry === null) throw new InputError('is not an object');
      return convert(entry);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const path = `${name}[${index}]`;
      if (!error.field) throw new InputError(`${path} ${error.message}`, path);
      throw new InputError(`${path}.${error.message}`, `${path}.${error.field}`);
    }
  });
}
