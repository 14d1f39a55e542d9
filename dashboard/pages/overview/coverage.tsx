import type { ComponentChildren, JSX } from 'preact';
import type { Model } from '../../api.ts';
import { Card } from '../../components/card.tsx';
import { formatCount } from '../../format.ts';
import { useService } from '../../service.ts';

function Ratio(props: { label: string; count: number; total: number; children: ComponentChildren }): JSX.Element {
  const { label, count, total, children } = props;
  return (
    <div class="ratio">
      <p>
        {label}
        <span>
          <strong>{formatCount(count)}</strong> of {formatCount(total)}
        </span>
      </p>
      <i style={{ '--ratio': total && count / total }} />
      <p class="hint">{children}</p>
    </div>
  );
}

export function Coverage({ model }: { model: Model }): JSX.Element {
  const { minSupport, minUserSupport, catalogOnly } = useService().status.settings;
  const isCatalogOnly = catalogOnly === 'auto' ? model.uncatalogued * 2 < model.items : catalogOnly;
  return (
    <Card title="Left out" hint="What the model or the catalog does not cover">
      <Ratio label="Users" count={model.leftOut.users} total={model.users}>
        Fewer items than <code>minUserSupport</code> ({minUserSupport}).
      </Ratio>
      <Ratio label="Items" count={model.leftOut.items} total={model.items}>
        Fewer users than <code>minSupport</code> ({minSupport}).
      </Ratio>
      <Ratio label="Not in the catalog" count={model.uncatalogued} total={model.items}>
        {isCatalogOnly ? 'They are in no list.' : 'They are listed by id, with no title.'}
      </Ratio>
    </Card>
  );
}
