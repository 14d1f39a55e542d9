import { InputError, quote } from '../../domain/errors.ts';
import { toId } from '../../domain/ids.ts';
import { getCellText } from '../cells.ts';
import { openFile } from '../formats/source.ts';
import { USER_NAMES } from '../mapping/column-names.ts';
import type { Schema } from '../mapping/columns.ts';
import { openTable } from '../mapping/table.ts';
import { OPTION_NAMES, type ReadOptions } from '../options.ts';
import { ReadPass } from '../read-pass.ts';
import { IdColumn } from '../values/ids.ts';

const FOLD_SCHEMA: Schema<'fold' | 'user' | 'part'> = {
  optionNames: OPTION_NAMES.events,
  names: { fold: 'fold', user: USER_NAMES, part: 'part' },
  required: [['fold'], ['user'], ['part']],
  positional: ['fold', 'user', 'part'],
};

/** Returns the users whose `part` is `test` in `fold`. */
export async function readTestUsers(path: string, fold: string, { exactIds }: ReadOptions): Promise<Set<string>> {
  const options = { exactIds };
  const table = await openTable(await openFile(path, options, FOLD_SCHEMA.optionNames), FOLD_SCHEMA);
  const pass = new ReadPass(table, options);
  const user = new IdColumn(table, 'user', pass, { person: true });
  const users = new Set<string>();
  await pass.runToEnd((row) => {
    if (getCellText(row, table.columns.fold) === fold && getCellText(row, table.columns.part) === 'test') {
      users.add(toId(user.read(row) ?? '', 'user'));
    }
  });
  if (users.size === 0) throw new InputError(`${path} has no row with fold ${quote(fold)} and part "test"`, 'fold');
  return users;
}
