import fs from 'node:fs';
import { t } from '@vscode/l10n';
import { InputError } from '../../../common/errors';
import { InputFormat } from '../../../engine/mapreduce/input-format';
import { InputSplit } from '../../../engine/mapreduce/split';
import * as library from '../../../library';
import type { LoadedFormat } from '../../builtin/loaded-format';
import { createMissingSourceError } from '../../process/reader-errors';
import { ModuleLoader, type ModuleRegistry } from './module-loader';
import { ModuleState } from './module-state';
import { PACKAGE_NAME } from './resolve';
import { TaskGlobals } from './task-globals';

type AnyInputFormat = InputFormat<unknown, unknown>;

/** One evaluation of the user's modules. */
interface ModuleEvaluation {
  defaultExport: unknown;
  /**
   * Returns whether the modules' state is unchanged since their evaluation. Undefined if the evaluation
   * cannot be reused.
   */
  isUnchanged?: () => boolean;
  /** Restores the globals that this evaluation has added. */
  restoreGlobals?: () => void;
}

const LIBRARY_VALUES = new Set<unknown>(Object.values(library));

function createModuleStateCheck(registry: ModuleRegistry): () => boolean {
  const modules = [...registry.values()].flatMap(({ bindings }) => bindings ?? []);
  const state = modules.length === registry.size ? new ModuleState(modules, LIBRARY_VALUES) : undefined;
  // A task may import another module, which increases the registry's size.
  return () => state?.isUnchanged === true && registry.size === modules.length;
}

/**
 * Returns whether `format` extends another copy of the library, whose split and Writable classes would be
 * incompatible with the classes of this copy.
 */
function usesOtherLibraryCopy(format: object): boolean {
  return !(format instanceof InputFormat) && 'getFormatMinSplitSize' in format;
}

function instantiateFormat(defaultExport: unknown, file: string): AnyInputFormat {
  const format = (
    typeof defaultExport === 'function' ? new (defaultExport as new () => unknown)() : defaultExport
  ) as AnyInputFormat;
  if (usesOtherLibraryCopy(format)) {
    throw new InputError(
      t("The format's base class is imported from a duplicate copy of {0}.", PACKAGE_NAME),
      {
        path: file,
        remedy: t(
          "Make the package of the format's base class import {0} as a peer dependency instead of bundling it.",
          PACKAGE_NAME,
        ),
      },
    );
  }
  if (typeof format.createRecordReader === 'function' && typeof format.getSplits === 'function')
    return format;
  throw new InputError(t('The default export is not an InputFormat.'), {
    path: file,
    remedy: t('Try {0}.', 'export default class … extends FileInputFormat'),
  });
}

/**
 * Makes `instanceof` compare InputSplit subclasses by name and source text. A split is created by one
 * evaluation of the user's module and read by another, which has a different class object.
 */
export function matchSplitClassesBySource(): void {
  const isNativeInstanceOf = (type: object, value: unknown): boolean =>
    Function.prototype[Symbol.hasInstance].call(type, value);
  Object.defineProperty(InputSplit, Symbol.hasInstance, {
    value(this: { name: string }, value: unknown): boolean {
      if (isNativeInstanceOf(this, value)) return true;
      if (!isNativeInstanceOf(InputSplit, value)) return false;
      for (let type = (value as object).constructor; type; type = Object.getPrototypeOf(type) as typeof type)
        if (type.name === this.name && String(type) === Function.prototype.toString.call(this)) return true;
      return false;
    },
  });
}

/**
 * Loads the format in a user's file. Each instance comes from an evaluation of the modules that shares no
 * state with other instances.
 */
export class UserFormat {
  private readonly globals = new TaskGlobals();
  private loadedState?: {
    file: string;
    loader: ModuleLoader;
    idleEvaluation?: ModuleEvaluation;
    isAsync?: boolean;
  };

  constructor(private readonly isDebugging: boolean) {}

  get loader(): ModuleLoader | undefined {
    return this.loadedState?.loader;
  }

  createLoader(): ModuleLoader {
    return new ModuleLoader(this.isDebugging, this.globals);
  }

  async load(file: string, reload: boolean): Promise<LoadedFormat> {
    if (!fs.existsSync(file)) throw createMissingSourceError(file);
    if (reload || this.loadedState?.file !== file) this.loadedState = { file, loader: this.createLoader() };
    const { loadedState } = this;
    const { loader } = loadedState;
    loadedState.isAsync ??= await loader.linkModule(file);
    const prepareEvaluation = async (): Promise<void> => {
      if (loadedState.idleEvaluation) return;
      const registry: ModuleRegistry = new Map();
      const restoreGlobals = this.globals.beginTask();
      loadedState.idleEvaluation = {
        ...this.createEvaluation(await loader.evaluateModuleAsync(file, registry), registry),
        restoreGlobals,
      };
    };
    const createInstance: LoadedFormat['instantiate'] = () => {
      const { idleEvaluation } = loadedState;
      // Swapping globals is slow, so the swap is skipped for a reused evaluation whose code never references
      // the global object.
      const restoreGlobals =
        idleEvaluation?.restoreGlobals ??
        (idleEvaluation && !loader.referencesGlobalObject ? undefined : this.globals.beginTask());
      const registry: ModuleRegistry = new Map();
      const evaluation =
        idleEvaluation ?? this.createEvaluation(loader.evaluateModule(file, registry), registry);
      loadedState.idleEvaluation = undefined;
      restoreGlobals?.();
      const releaseEvaluation = (): void => {
        if (evaluation.isUnchanged?.())
          loadedState.idleEvaluation = { ...evaluation, restoreGlobals: undefined };
      };
      return {
        format: instantiateFormat(evaluation.defaultExport, file),
        resume: restoreGlobals,
        release: releaseEvaluation,
      };
    };
    return { instantiate: createInstance, prepare: loadedState.isAsync ? prepareEvaluation : undefined };
  }

  private createEvaluation(exports: unknown, registry: ModuleRegistry): ModuleEvaluation {
    const defaultExport = (exports as { default?: unknown }).default ?? exports;
    const isReusable = typeof defaultExport === 'function' && !this.globals.hasAddedGlobals;
    return { defaultExport, isUnchanged: isReusable ? createModuleStateCheck(registry) : undefined };
  }
}
