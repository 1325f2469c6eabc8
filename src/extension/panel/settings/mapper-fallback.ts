// Shows an input's records without its Mapper when a saved Mapper cannot be loaded.
import fs from 'node:fs';
import type { Failure } from '../../../common/failure';
import type { PanelSettings } from '../../../common/protocol/messages';
import { isSourceFile } from '../../../engine/registry/configured-format';
import { findBuiltinFormat } from '../../../engine/registry/formats';
import type { PreviewLoadResult } from '../controller/host';

/**
 * A failure with `key` set (an invalid option) or of kind `transient` (a server error) does not depend on the
 * Mapper.
 */
const canBeMapperFailure = ({ key, kind }: Failure): boolean => key === undefined && kind !== 'transient';

function removeMapper(settings: PanelSettings): PanelSettings {
  // A custom format class is looked up in the same project.
  const project = findBuiltinFormat(settings.format) ? undefined : settings.project;
  return { ...settings, mapper: undefined, project };
}

export class MapperFallback {
  /**
   * The Mapper that the user selected in this panel, or that has already loaded in this panel. If this Mapper
   * fails to load, the preview fails.
   */
  requiredMapper?: string;
  private skippedMapper?: { mapper: string; failure: Failure };

  /** Returns the failure that caused `mapper` to be skipped, or undefined if it is not skipped. */
  getFailure(mapper: string | undefined): Failure | undefined {
    return this.skippedMapper?.mapper === mapper ? this.skippedMapper?.failure : undefined;
  }

  /**
   * Makes the next load try the Mapper again. Until this call the Mapper is skipped, since each attempt may
   * start a JVM.
   */
  clearFailure(): void {
    this.skippedMapper = undefined;
  }

  /**
   * Calls `loadJob` with `settings`. If that load fails and the Mapper is not required, calls `loadJob` again
   * without the Mapper.
   */
  async loadSettings(
    settings: PanelSettings,
    loadJob: (settings: PanelSettings) => Promise<PreviewLoadResult | undefined>,
  ): Promise<PreviewLoadResult | undefined> {
    const { mapper } = settings;
    if (this.getFailure(mapper)) return loadJob(removeMapper(settings));
    const loadResult = await loadJob(settings);
    if (!mapper || !loadResult) return loadResult;
    if ('preview' in loadResult) this.requiredMapper = mapper;
    if (!('failure' in loadResult) || !canBeMapperFailure(loadResult.failure)) return loadResult;
    const isMissing = isSourceFile(mapper) && !fs.existsSync(mapper);
    if (mapper === this.requiredMapper && !isMissing) return loadResult;
    const fallbackResult = await loadJob(removeMapper(settings));
    if (fallbackResult && 'preview' in fallbackResult)
      this.skippedMapper = { mapper, failure: loadResult.failure };
    return fallbackResult;
  }
}
