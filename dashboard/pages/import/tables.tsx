import type { ComponentChildren, JSX } from 'preact';
import type { FilePreview } from '../../../shared/io/index.ts';

const MAX_ROWS = 5;

function PreviewTable({
  label,
  headers,
  rows,
}: {
  label: string;
  headers: ComponentChildren[];
  rows: string[][];
}): JSX.Element {
  return (
    <div class="scroll-container">
      <table class="preview-table" aria-label={label}>
        <thead>
          <tr>
            {headers.map((header, index) => (
              <th key={index}>{header}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, MAX_ROWS).map((row, rowIndex) => (
            <tr key={rowIndex}>
              {row.map((cell, columnIndex) => (
                <td key={columnIndex} title={cell}>
                  {cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

interface MappingTableProps {
  preview: FilePreview;
  /** `changes` has a 1-based column number for each field to map, and '' for each field to unmap. */
  onChange(changes: Record<string, string>): void;
}

/** The file's first rows, with a control above each column that selects its field. */
export function MappingTable({
  preview: { columns, rows, fields, mapping },
  onChange,
}: MappingTableProps): JSX.Element {
  const descriptions = new Map(fields.map(({ name, description }) => [name, description]));
  // A preset can map fields that are not in `fields`.
  const fieldNames = [...new Set([...descriptions.keys(), ...Object.keys(mapping)])];
  const headers = columns.map((columnName, index) => {
    const label = columnName || `Column ${index + 1}`;
    const mappedFields = Object.keys(mapping).filter((field) => mapping[field] === index);
    const selectField = (field: string): void => {
      const unmapped = Object.fromEntries(mappedFields.map((name) => [name, '']));
      onChange(field === '' ? unmapped : { ...unmapped, [field]: String(index + 1) });
    };
    return (
      <>
        <bdi title={label}>{label}</bdi>
        <select
          aria-label={`Field of ${label}`}
          class={mappedFields.length > 0 ? 'mapped' : undefined}
          value={mappedFields[0] ?? ''}
          onChange={({ currentTarget }) => selectField(currentTarget.value)}
        >
          <option value="">No field</option>
          {fieldNames.map((name) => (
            <option key={name} value={name} title={descriptions.get(name)}>
              {name === 'at' ? 'at (date)' : name}
            </option>
          ))}
        </select>
      </>
    );
  });
  return <PreviewTable label="Columns and first rows" headers={headers} rows={rows} />;
}

export function RecordTable({ records }: { records: object[] }): JSX.Element {
  const fields = [...new Set(records.flatMap(Object.keys))];
  const formatValue = (value: unknown): string =>
    typeof value === 'object' ? JSON.stringify(value) : `${value ?? ''}`;
  const rows = records.map((record) => fields.map((field) => formatValue(Reflect.get(record, field))));
  return <PreviewTable label="First records" headers={fields} rows={rows} />;
}
