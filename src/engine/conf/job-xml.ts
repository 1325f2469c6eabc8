import { t } from '@vscode/l10n';
import { SaxesParser } from 'saxes';
import { InputError } from '../../common/errors';
import { MAX_NESTING_DEPTH } from '../validation/limits';
import { trimLikeJava } from './configuration';
import { resolveDeprecatedKey } from './keys';

const XINCLUDE_NAMESPACE = 'http://www.w3.org/2001/XInclude';
const MAX_INCLUDES = 1000;

export interface XmlResource {
  path: string;
  text: string;
}

/**
 * Returns the resource that `href` refers to, relative to the file `from`, or undefined if the resource does
 * not exist.
 */
export type IncludeResolver = (href: string, from: string) => XmlResource | undefined;

/**
 * Collects the properties of Hadoop XML configuration files. A later property overrides an earlier one,
 * unless the earlier one is final.
 */
export class JobXmlParser {
  readonly properties = new Map<string, string>();
  private readonly finalKeys = new Set<string>();
  private includeCount = 0;

  constructor(private readonly resolveInclude: IncludeResolver) {}

  addResource({ path, text }: XmlResource, ancestors: string[] = []): void {
    // saxes does not expand entities declared in a DOCTYPE, so an entity cannot access a file or a server.
    const parser = new SaxesParser({ xmlns: true });
    const throwParseError = (cause: string, remedy = t('Correct the XML file.')): never => {
      throw new InputError(t('Cannot parse the configuration at line {0}: {1}', parser.line, cause), {
        path,
        remedy,
      });
    };
    let property: Partial<Record<string, string>> | undefined;
    let content = '';
    let depth = 0;
    /**
     * The stack of open include elements. The content of a resolved include is only its fallback, and is
     * ignored.
     */
    const openIncludes: { href: string; isResolved: boolean; hasFallback: boolean }[] = [];
    const isInResolvedInclude = (): boolean => openIncludes.some(({ isResolved }) => isResolved);

    parser.on('error', (error) => {
      // Remove unknown names from the parser's message: such a name may be the text after a `<` in a
      // password.
      const cause = error.message
        .replace(/^\d+:\d+: /, '')
        .replace(/: (?!"?(?:configuration|property|name|value|final|description|xi)"?\.?$).*/s, '.');
      throwParseError(
        cause,
        /character/.test(cause)
          ? t('XML cannot contain most control characters. Use -D to pass a value that contains them.')
          : undefined,
      );
    });
    const addContent = (chunk: string): void => {
      content += chunk;
    };
    parser.on('text', addContent);
    parser.on('cdata', addContent);
    parser.on('opentag', ({ local, uri, attributes }) => {
      if (depth++ === 0 && ancestors.length === 0 && local !== 'configuration')
        throwParseError(t('the root element is <{0}>, not <configuration>.', local));
      content = '';
      if (local === 'include' && uri === XINCLUDE_NAMESPACE) {
        const href = attributes.href?.value ?? '';
        const includedResource = isInResolvedInclude() ? undefined : this.resolveInclude(href, path);
        const includeChain = [...ancestors, path];
        if (
          includedResource &&
          (includeChain.includes(includedResource.path) ||
            includeChain.length > MAX_NESTING_DEPTH ||
            ++this.includeCount > MAX_INCLUDES)
        )
          throwParseError(
            t(
              'the includes are circular, are nested more than {0} levels deep, or number more than {1}.',
              MAX_NESTING_DEPTH,
              MAX_INCLUDES,
            ),
          );
        if (includedResource) this.addResource(includedResource, includeChain);
        openIncludes.push({
          href,
          isResolved: includedResource !== undefined || isInResolvedInclude(),
          hasFallback: false,
        });
      } else if (local === 'fallback' && openIncludes.length > 0) {
        openIncludes.at(-1)!.hasFallback = true;
      } else if (local === 'property') {
        property = {
          name: attributes.name?.value,
          value: attributes.value?.value,
          final: attributes.final?.value,
        };
      }
    });
    parser.on('closetag', ({ local, uri }) => {
      depth--;
      if (local === 'include' && uri === XINCLUDE_NAMESPACE) {
        const { href, isResolved, hasFallback } = openIncludes.pop()!;
        if (!isResolved && !hasFallback)
          throwParseError(t('the include "{0}" is not an existing local file.', href));
      } else if (local === 'property') {
        if (property && !isInResolvedInclude()) this.setProperty(property);
        property = undefined;
      } else if (property && content !== '' && ['name', 'value', 'final'].includes(local)) {
        property[local] = content;
      }
    });
    parser.write(text).close();
  }

  private setProperty({ name, value, final }: Partial<Record<string, string>>): void {
    if (name === undefined) return;
    const key = resolveDeprecatedKey(trimLikeJava(name));
    if (value !== undefined && !this.finalKeys.has(key)) this.properties.set(key, value);
    if (final === 'true') this.finalKeys.add(key);
  }
}
