// Parses an Avro schema and resolves its named types. Like Java's file reader, the parser validates neither
// names nor default values.
import type { SchemaColumn } from '../../../../common/data/table';
import { createCorruptionError } from '../../../rows/errors/corruption';
import { checkLimit, withColumnErrorContext } from '../../../rows/errors/limit-error';
import {
  formatStructType,
  formatUnionType,
  formatListType,
  formatMapType,
} from '../../../rows/json/containers';
import type { ScalarType } from '../../../rows/json/scalars';
import { type AvroScalarAttributes, getScalar } from './scalars';

/**
 * The maximum length of a label that is repeated when a named type is referenced again. A longer label is
 * replaced by the type's name.
 */
const MAX_REPEATED_LABEL_LENGTH = 1000;

/** A type definition in the schema JSON. The attributes have not been validated. */
interface AvroTypeDefinition extends AvroScalarAttributes {
  name?: string;
  namespace?: string;
  aliases?: string[];
  fields?: (Pick<AvroTypeDefinition, 'name' | 'aliases' | 'type' | 'default'> | null)[];
  symbols?: string[];
  items?: unknown;
  values?: unknown;
  default?: unknown;
}

export interface AvroField {
  name: string;
  aliases: string[];
  type: AvroType;
  /** The default value as written in the schema JSON. */
  default?: unknown;
}

export interface AvroType {
  /** The Avro type name, such as `long` or `record`, or `union` for a union. */
  kind: string;
  /** The text that is displayed as a column's type. */
  label: string;
  /** The name of a named type followed by its aliases, all without namespaces. */
  names: string[];
  fullName?: string;
  /** The member types of a union, the item type of an array, or the value type of a map. */
  childTypes: AvroType[];
  fields: AvroField[];
  symbols: string[];
  /** The default symbol of an enum. */
  default?: unknown;
  size?: number;
  scalar?: ScalarType;
}

const createSchemaError = (): Error =>
  createCorruptionError('the Avro schema in the file header is invalid', 0);
const getSimpleName = (name: string): string => name.slice(name.lastIndexOf('.') + 1);

function requireArray<T>(items: T[] | undefined): T[] {
  if (Array.isArray(items)) return items;
  throw createSchemaError();
}

function createType(kind: string, label: string, overrides: Partial<AvroType> = {}): AvroType {
  return { kind, label, names: [], childTypes: [], fields: [], symbols: [], ...overrides };
}

export const getColumns = ({ fields }: AvroType): SchemaColumn[] =>
  fields.map(({ name, type }) => ({ name, type: type.label }));

class SchemaParser {
  private readonly namedTypes = new Map<string, AvroType>();
  private readonly formattedTypes = new Set<AvroType>();

  parse(schema: unknown, namespace: string, depth: number): AvroType {
    checkLimit('schemaDepth', depth);
    const parseChild = (childSchema: unknown): AvroType => this.parse(childSchema, namespace, depth + 1);
    if (Array.isArray(schema)) {
      const childTypes = schema.map(parseChild);
      const labels = childTypes
        .filter(({ kind }) => kind !== 'null')
        .map((member) => this.formatType(member));
      return createType('union', labels.length > 1 ? formatUnionType(labels) : (labels[0] ?? 'null'), {
        childTypes,
      });
    }
    const definition = (typeof schema === 'string' ? { type: schema } : schema) as AvroTypeDefinition | null;
    const kind = definition?.type;
    if (!definition || typeof kind !== 'string') throw createSchemaError();
    if (kind === 'null') return createType(kind, kind);
    if (kind === 'array' || kind === 'map') {
      const childType = parseChild(kind === 'array' ? definition.items : definition.values);
      const label =
        kind === 'array'
          ? formatListType(this.formatType(childType))
          : formatMapType('string', this.formatType(childType));
      return createType(kind, label, { childTypes: [childType] });
    }
    if (['record', 'error', 'enum', 'fixed'].includes(kind))
      return this.defineNamedType(definition, namespace, depth);
    const scalar = getScalar(definition);
    const type = scalar
      ? createType(kind, scalar.type, { scalar })
      : (this.namedTypes.get(`${namespace}.${kind}`) ?? this.namedTypes.get(kind));
    if (!type) throw createSchemaError();
    return type;
  }

  /**
   * Returns the label of `type`. At the point of recursion, the label of a recursive type is only its name.
   */
  private formatType(type: AvroType): string {
    const usesNameOnly = this.formattedTypes.has(type) && type.label.length > MAX_REPEATED_LABEL_LENGTH;
    this.formattedTypes.add(type);
    return usesNameOnly ? type.names[0] : type.label;
  }

  private defineNamedType(
    definition: AvroTypeDefinition,
    enclosingNamespace: string,
    depth: number,
  ): AvroType {
    const { type: kind, size, aliases = [] } = definition;
    const name = String(definition.name);
    const qualifiedName = name.includes('.') ? name : `${definition.namespace ?? enclosingNamespace}.${name}`;
    const namespace = qualifiedName.slice(0, qualifiedName.lastIndexOf('.'));
    const names = [name, ...requireArray(aliases)].map((alias) => getSimpleName(String(alias)));
    const fullName = qualifiedName.replace(/^\./, '');
    const type = createType(kind === 'error' ? 'record' : String(kind), names[0], {
      names,
      fullName,
      default: definition.default,
    });
    this.namedTypes.set(fullName, type);
    if (kind === 'enum')
      return Object.assign(type, { label: 'enum', symbols: requireArray(definition.symbols).map(String) });
    if (kind === 'fixed') {
      if (!Number.isInteger(size) || size! < 0) throw createSchemaError();
      const scalar = getScalar(definition)!;
      return Object.assign(type, { label: scalar.type, size, scalar });
    }
    type.fields = requireArray(definition.fields).map((field) => {
      if (typeof field?.name !== 'string') throw createSchemaError();
      const fieldType = withColumnErrorContext(field.name, () =>
        this.parse(field.type, namespace, depth + 1),
      );
      return {
        name: field.name,
        aliases: requireArray(field.aliases ?? []),
        type: fieldType,
        default: field.default,
      };
    });
    type.label = formatStructType(
      type.fields.map((field) => ({ name: field.name, type: this.formatType(field.type) })),
    );
    return type;
  }
}

/** Parses `schema`, which is a JSON value, not JSON text. */
export function parseSchema(schema: unknown): AvroType {
  return new SchemaParser().parse(schema, '', 0);
}
