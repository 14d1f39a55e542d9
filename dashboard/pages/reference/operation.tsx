import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { setQueryParameters } from '../../route.ts';
import { getFieldDescription } from './descriptions.ts';
import { buildCurlCommand, type ExampleContext } from './example-request.ts';
import { type Field, formatSchema, getBodySchema, listFields, type Operation } from './schema.ts';

function FieldList({ title, fields }: { title: string; fields: Field[] }): JSX.Element | null {
  if (fields.length === 0) return null;
  return (
    <div>
      <h3>{title}</h3>
      <dl class="properties">
        {fields.map(({ name, required, description = getFieldDescription(name), schema }) => [
          <dt key={name}>
            <code>{required ? name : `${name}?`}</code>
          </dt>,
          <dd key={`${name}:`}>
            {description} <code class="hint">{formatSchema(schema)}</code>
          </dd>,
        ])}
      </dl>
    </div>
  );
}

function ExampleRequest({ command }: { command: string }): JSX.Element {
  const [label, setLabel] = useState('Copy');
  const copyCommand = (): Promise<void> =>
    navigator.clipboard.writeText(command).then(
      () => setLabel('Copied'),
      () => setLabel('Select the text to copy it'),
    );
  return (
    <div class="example-request">
      <pre>{command}</pre>
      <button type="button" aria-live="polite" onClick={copyCommand} onBlur={() => setLabel('Copy')}>
        {label}
      </button>
    </div>
  );
}

interface OperationDetailsProps {
  operation: Operation;
  context: ExampleContext;
  /** Whether the URL names this operation, which expands it. */
  isLinked: boolean;
}

export function OperationDetails({ operation, context, isLinked }: OperationDetailsProps): JSX.Element {
  const { method, path, operationId, summary, parameters = [], requestBody, responses } = operation;
  const details = useRef<HTMLDetailsElement>(null);
  useEffect(() => {
    if (!isLinked || !details.current || details.current.open) return;
    details.current.open = true;
    details.current.scrollIntoView();
  }, [isLinked]);
  return (
    <details
      class="operation"
      ref={details}
      onToggle={({ currentTarget }) => currentTarget.open && setQueryParameters({ operation: operationId })}
    >
      <summary>
        <span class={`tag http-method ${method}`}>{method}</span>
        <code>{path}</code>
        <span class="hint">{summary}</span>
      </summary>
      <ExampleRequest command={buildCurlCommand(operation, context)} />
      <div class="stack">
        <FieldList title="Query" fields={parameters} />
        <FieldList title="Body" fields={listFields(getBodySchema(requestBody) ?? {})} />
        {Object.entries(responses).map(([status, body]) => (
          <FieldList key={status} title={`Response (${status})`} fields={listFields(getBodySchema(body) ?? {})} />
        ))}
      </div>
      <p class="hint">
        With the client: <code>client.{operationId}()</code>
      </p>
    </details>
  );
}
