import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { StructuredValue } from '../../common/data/value';
import { getMembers } from '../../common/formatting/members';
import { formatCount } from '../../common/formatting/sizes';
import { ValueText, EscapedText } from './bytes';

/**
 * Renders the value's members only while the node is expanded, since a value may have thousands of members.
 */
function ValueTreeNode({ value }: { value: StructuredValue }): ComponentChildren {
  const [isOpen, setOpen] = useState(false);
  if (!getMembers(value)?.length) return <ValueText value={value} />;
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <ValueText value={value} />
      </summary>
      {isOpen && <ValueTree value={value} />}
    </details>
  );
}

/** Renders the members of a struct, list or map as expandable nodes. */
export function ValueTree({ value }: { value: StructuredValue }): ComponentChildren {
  const omittedCount = 'omittedCount' in value && value.omittedCount;
  return (
    <>
      <dl class="facts tree">
        {getMembers(value)?.map(([name, member]) => (
          <>
            <dt>
              <EscapedText text={name} />
            </dt>
            <dd>
              <ValueTreeNode value={member} />
            </dd>
          </>
        ))}
      </dl>
      {omittedCount && (
        <p class="faint">{t('{0} more elements are shown in the Text view.', formatCount(omittedCount))}</p>
      )}
    </>
  );
}
