import type { JSX } from 'preact';
import type { Status } from '../../api.ts';
import { Card } from '../../components/card.tsx';
import { formatCount } from '../../format.ts';

export function ViaLabels({ via }: Pick<Status, 'via'>): JSX.Element {
  const labels = [...new Set(via.map((entry) => entry.via))];
  const types = [...new Set(via.map(({ type }) => type))];
  const getEventCount = (label: string, type: string): number =>
    via.find((entry) => entry.via === label && entry.type === type)?.count ?? 0;
  return (
    <Card title="Events by label" hint="By the via label that your site sent with them">
      <div class="scroll-container">
        <table class="data-table">
          <thead>
            <tr>
              {['via', ...types].map((heading) => (
                <th key={heading}>{heading}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {labels.map((label) => (
              <tr key={label}>
                <th scope="row">{label}</th>
                {types.map((type) => (
                  <td key={type}>{formatCount(getEventCount(label, type))}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Card>
  );
}
