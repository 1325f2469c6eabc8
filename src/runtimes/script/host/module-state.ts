// Evaluating a module again takes longer than reading a small split, and discards V8's optimizations of its
// classes. An evaluation is therefore reused for another task if all its state is observable and unchanged.
// State that cannot be verified counts as changed.
import type { AnyNode, Class, Program } from 'acorn';

const MAX_TRACKED_VALUES = 100_000;

/** The top-level names that a module declares. Its functions and classes close over only these names. */
export interface ModuleDeclarations {
  variables: string[];
  functions: string[];
}

const isFunction = (node: AnyNode | null | undefined): boolean =>
  node?.type === 'ArrowFunctionExpression' || node?.type === 'FunctionExpression';

const hasUninspectableStaticState = ({ body }: Class): boolean =>
  body.body.some(
    (member) => member.type === 'StaticBlock' || (member.static && member.key.type === 'PrivateIdentifier'),
  );

/**
 * Adds the names that `node` declares to `declarations`. Returns false if the statement does more than
 * declare names.
 */
function addDeclarations(node: AnyNode, declarations: ModuleDeclarations): boolean {
  switch (node.type) {
    case 'ImportDeclaration':
    case 'ExportAllDeclaration':
    case 'EmptyStatement':
    case 'Identifier':
      return true;
    case 'ExportNamedDeclaration':
    case 'ExportDefaultDeclaration':
      return !node.declaration || addDeclarations(node.declaration, declarations);
    case 'ClassDeclaration':
    case 'FunctionDeclaration':
      declarations.functions.push(node.id?.name ?? 'exports.default');
      return node.type === 'FunctionDeclaration' || !hasUninspectableStaticState(node);
    case 'VariableDeclaration':
      return node.declarations.every(
        ({ id, init }) =>
          id.type === 'Identifier' &&
          (isFunction(init) ? declarations.functions : declarations.variables).push(id.name),
      );
    default:
      return false;
  }
}

/**
 * Returns the module's declarations, or undefined if the module has a statement that is not a declaration.
 */
export function collectDeclarations({ body }: Program): ModuleDeclarations | undefined {
  const declarations: ModuleDeclarations = { variables: [], functions: [] };
  return body.every((statement) => addDeclarations(statement, declarations)) ? declarations : undefined;
}

/** Returns the current values of a module's declarations. */
export type ModuleBindings = () => { variables: unknown[]; functions: unknown[] };

const INSPECTABLE_PROTOTYPES = new Set<unknown>([
  null,
  ...[Object, Array, Map, Set, RegExp, TextEncoder].map(({ prototype }) => prototype as unknown),
]);

const hasSameValues = (a: unknown[], b: unknown[]): boolean =>
  a.length === b.length && a.every((value, index) => Object.is(value, b[index]));

/** A snapshot of the state of a set of modules, for detecting whether that state has changed. */
export class ModuleState {
  /** False if the modules reference a closure, or an object whose internal state cannot be inspected. */
  readonly isObservable: boolean;
  private readonly snapshots: { readValues: () => unknown[]; values: unknown[] }[] = [];
  private readonly declaredFunctions: Set<unknown>;
  private readonly visitedValues = new Set<unknown>();
  private remainingValueCount = MAX_TRACKED_VALUES;

  /**
   * `sharedFunctions` are defined outside the modules and would not be recreated by a new evaluation, so they
   * are not tracked.
   */
  constructor(
    modules: ModuleBindings[],
    private readonly sharedFunctions: Set<unknown>,
  ) {
    this.declaredFunctions = new Set(modules.flatMap((getBindings) => getBindings().functions));
    this.isObservable = modules.every((getBindings) =>
      this.recordSnapshot(() => {
        const { variables, functions } = getBindings();
        return variables.concat(functions);
      }).every(this.trackValue),
    );
  }

  get isUnchanged(): boolean {
    return (
      this.isObservable &&
      this.snapshots.every(({ readValues, values }) => hasSameValues(readValues(), values))
    );
  }

  private recordSnapshot(readValues: () => unknown[]): unknown[] {
    const values = readValues();
    this.snapshots.push({ readValues, values });
    this.remainingValueCount -= values.length;
    return values;
  }

  /**
   * Tracks the properties of `owner`. Only enumerable properties are traversed, which includes assigned
   * properties and excludes methods.
   */
  private trackProperties(owner: Record<PropertyKey, unknown>): boolean {
    const properties = Reflect.ownKeys(owner).map((key) => ({
      key,
      ...Object.getOwnPropertyDescriptor(owner, key),
    }));
    const dataKeys = properties.filter((property) => 'value' in property).map(({ key }) => key);
    this.recordSnapshot(() => [Object.keys(owner).length, ...dataKeys.map((key) => owner[key])]);
    return properties.every(
      (property) => !property.enumerable || ('value' in property && this.trackValue(property.value)),
    );
  }

  private readonly trackValue = (value: unknown): boolean => {
    if (Object(value) !== value || this.visitedValues.has(value) || this.sharedFunctions.has(value))
      return true;
    this.visitedValues.add(value);
    if (this.remainingValueCount < 0) return false;
    const prototype: unknown = Object.getPrototypeOf(value);
    const owner = value as Record<PropertyKey, unknown>;
    if (typeof value === 'function') {
      if (!this.declaredFunctions.has(value) || !this.trackProperties(owner)) return false;
      if (!value.prototype) return true;
      return (
        (prototype === Function.prototype || this.trackValue(prototype)) &&
        this.trackProperties(value.prototype as typeof owner)
      );
    }
    if (value instanceof Uint8Array)
      return this.recordSnapshot(() => [...value]).length <= MAX_TRACKED_VALUES;
    if (
      (value instanceof Map || value instanceof Set) &&
      !this.recordSnapshot(() => [...value.entries()].flat()).every(this.trackValue)
    )
      return false;
    return INSPECTABLE_PROTOTYPES.has(prototype) && this.trackProperties(owner);
  };
}
