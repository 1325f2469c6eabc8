import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import vm from 'node:vm';
import { t } from '@vscode/l10n';
import * as library from '../../../library';
import { createCompileError } from '../../process/reader-errors';
import { compileModule, type CompiledModule, type ModuleBody } from './compile';
import type { ModuleBindings } from './module-state';
import { PACKAGE_NAME, resolveImport } from './resolve';
import type { TaskGlobals } from './task-globals';

/** Marked with `__esModule`, so that `import *` does not copy the object for every task. */
const LIBRARY_EXPORTS = { __esModule: true, ...library, default: library };
/** Uses `vm` to hide the `import()` from the bundler, which would convert it to `require`. */
const importEsModule = (url: string): Promise<object> =>
  (
    vm.compileFunction('return import(url)', ['url'], {
      importModuleDynamically: vm.constants.USE_MAIN_CONTEXT_DEFAULT_LOADER,
    }) as (url: string) => Promise<object>
  )(url);

type ImportTarget = { isolatedFile: string } | { sharedModule: string; exports?: unknown };

interface CachedModule extends CompiledModule {
  source: string;
  /** The resolved target of each import specifier. */
  targets: Map<string, ImportTarget>;
  importMeta: object;
}

/** The modules of one evaluation, by file. */
export type ModuleRegistry = Map<string, { module: { exports: unknown }; bindings?: ModuleBindings }>;

/**
 * Compiles a user's modules once, and evaluates them any number of times. Packages are loaded by Node, and
 * evaluated only once.
 */
export class ModuleLoader {
  referencesGlobalObject = false;
  private readonly modulesByFile = new Map<string, CachedModule>();
  private readonly loadedFiles = new Set<string>();

  constructor(
    private readonly includeSourceMaps: boolean,
    private readonly globals: TaskGlobals,
  ) {}

  get sourcePaths(): string[] {
    return [...this.loadedFiles];
  }

  /**
   * Returns the source line for a position in a stack trace, or undefined if `file` is not one of the user's
   * modules.
   */
  getSourceLine(file: string, line: number, column: number): number | undefined {
    const cachedModule = this.modulesByFile.get(file);
    return cachedModule && (cachedModule.getSourceLine?.(line, column) ?? line);
  }

  /**
   * Loads all the static imports of `file`, recursively. Returns whether any of the modules has a top-level
   * `await`.
   */
  async linkModule(file: string, visitedFiles = new Set<string>()): Promise<boolean> {
    if (visitedFiles.has(file)) return false;
    visitedFiles.add(file);
    let { isAsync } = this.getCompiledModule(file);
    for (const specifier of this.getCompiledModule(file).imports) {
      const target = this.resolveTarget(specifier, file);
      if ('isolatedFile' in target)
        isAsync = (await this.linkModule(target.isolatedFile, visitedFiles)) || isAsync;
      else if (!('exports' in target)) target.exports = await this.importPackage(target.sharedModule, file);
    }
    return isAsync;
  }

  /**
   * Evaluates a module and its imports in `registry`, sharing no variables with other registries. Returns the
   * module's exports.
   */
  evaluateModule(file: string, registry: ModuleRegistry): unknown {
    if (!registry.has(file)) {
      if (this.getCompiledModule(file).isAsync)
        throw createCompileError([
          {
            path: file,
            line: 1,
            text: t('A module with a top-level await must be imported with an import declaration.'),
          },
        ]);
      const module = { exports: {} };
      registry.set(file, { module });
      registry.set(file, {
        module,
        bindings: this.runModuleBody(file, module, registry) as ModuleBindings | undefined,
      });
    }
    return registry.get(file)!.module.exports;
  }

  /**
   * Like `evaluateModule`, but supports top-level `await`. Each module finishes before the module that
   * imports it starts.
   */
  async evaluateModuleAsync(file: string, registry: ModuleRegistry): Promise<unknown> {
    if (!registry.has(file)) {
      const module = { exports: {} };
      registry.set(file, { module });
      for (const specifier of this.getCompiledModule(file).imports) {
        const target = this.resolveTarget(specifier, file);
        if ('isolatedFile' in target) await this.evaluateModuleAsync(target.isolatedFile, registry);
      }
      registry.set(file, { module, bindings: await this.runModuleBody(file, module, registry) });
    }
    return registry.get(file)!.module.exports;
  }

  private runModuleBody(
    file: string,
    module: { exports: unknown },
    registry: ModuleRegistry,
  ): ReturnType<ModuleBody> {
    const require = (specifier: string): unknown => {
      const target = this.resolveTarget(specifier, file);
      if ('isolatedFile' in target) return this.evaluateModule(target.isolatedFile, registry);
      if (!('exports' in target)) target.exports = this.requirePackage(target.sharedModule, file);
      return target.exports;
    };
    const { body, importMeta } = this.getCompiledModule(file);
    return body.call(module.exports, module.exports, require, module, file, path.dirname(file), importMeta);
  }

  private requirePackage(name: string, importerFile: string): unknown {
    const retainAddedGlobals = this.globals.trackAddedGlobals();
    const exports: unknown = createRequire(importerFile)(name);
    retainAddedGlobals();
    return exports;
  }

  private async importPackage(name: string, importerFile: string): Promise<unknown> {
    try {
      return this.requirePackage(name, importerFile);
    } catch (error) {
      if (!/^ERR_REQUIRE_(?:ESM|ASYNC_MODULE)$/.test((error as NodeJS.ErrnoException).code ?? ''))
        throw error;
      const retainAddedGlobals = this.globals.trackAddedGlobals();
      return {
        __esModule: true,
        ...(await importEsModule(pathToFileURL(name).href).finally(retainAddedGlobals)),
      };
    }
  }

  private getCompiledModule(file: string): CachedModule {
    return (
      this.modulesByFile.get(file) ?? this.addModule(file, new TextDecoder().decode(fs.readFileSync(file)))
    );
  }

  /** Compiles `source` as the content of `file`, which need not exist, and caches the result. */
  addModule(file: string, source: string): CachedModule {
    this.loadedFiles.add(file);
    this.referencesGlobalObject ||= /\bglobal(?:This)?\b/.test(source);
    const parseJson: ModuleBody = (_exports, _require, module) => {
      const exports: unknown = JSON.parse(source);
      Object.assign(module as object, { exports });
      return () => ({ variables: [exports], functions: [] });
    };
    const module = file.endsWith('.json')
      ? { body: parseJson, imports: [], isAsync: false }
      : compileModule(file, source, this.includeSourceMaps);
    const url = pathToFileURL(file).href;
    const resolve = (specifier: string): string =>
      /^[./]|:/.test(specifier)
        ? new URL(specifier, url).href
        : pathToFileURL(resolveImport(specifier, file)?.file ?? specifier).href;
    const importMeta = Object.freeze({
      url,
      filename: file,
      dirname: path.dirname(file),
      main: false,
      resolve,
    });
    const targets = new Map<string, ImportTarget>([
      [PACKAGE_NAME, { sharedModule: PACKAGE_NAME, exports: LIBRARY_EXPORTS }],
    ]);
    const cachedModule = { ...module, source, importMeta, targets };
    this.modulesByFile.set(file, cachedModule);
    return cachedModule;
  }

  private resolveTarget(specifier: string, importerFile: string): ImportTarget {
    const { targets, source } = this.getCompiledModule(importerFile);
    if (targets.has(specifier)) return targets.get(specifier)!;
    const resolvedImport = resolveImport(specifier, importerFile);
    if (!resolvedImport) {
      const line = source.split('\n').findIndex((text) => text.includes(specifier)) + 1;
      const error = createCompileError([
        { path: importerFile, line: line || 1, text: t('Cannot find the module "{0}".', specifier) },
      ]);
      if (!specifier.startsWith('.')) error.details.remedy = t('Install the package, or correct its name.');
      throw error;
    }
    const target = resolvedImport.isTaskIsolated
      ? { isolatedFile: resolvedImport.file }
      : { sharedModule: resolvedImport.file };
    targets.set(specifier, target);
    return target;
  }
}
