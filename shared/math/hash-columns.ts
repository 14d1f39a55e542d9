import type { Hash } from 'node:crypto';

/** Feeds `digest` the lists of ids, and every typed array that is a property of one of `inputs`. */
export function hashColumns(digest: Hash, idLists: string[][], inputs: Record<string, object | undefined>): void {
  for (const ids of idLists) {
    digest.update(`${ids.length};`);
    for (const id of ids) digest.update(`${id.length},${id}`);
  }
  for (const [inputName, input] of Object.entries(inputs)) {
    for (const [columnName, column] of Object.entries(input ?? {})) {
      if (!ArrayBuffer.isView(column)) continue;
      digest.update(`${inputName}.${columnName}:${column.byteLength};`).update(column as NodeJS.TypedArray);
    }
  }
}
