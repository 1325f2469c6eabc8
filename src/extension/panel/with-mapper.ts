import type { PanelSettings } from '../../common/protocol/messages';
import { BUILTIN_FORMATS, findBuiltinFormat, getFormatFamily } from '../../engine/registry/formats';
import { getRuntimeKind } from '../../runtimes/create-runtime';
import type { MapperChoice } from '../commands/workspace-mappers';

/** A Mapper requires records in a JVM, which excludes DataFrame formats and script readers. */
export const canHaveMapper = (format: string): boolean =>
  getFormatFamily(format).hasInputFormat && getRuntimeKind({ format, conf: {}, paths: [] }) !== 'script';

/**
 * A task's format and Mapper must use the same API, so a built-in format is replaced by its equivalent in the
 * Mapper's API.
 */
export function withMapper(
  settings: PanelSettings,
  { mapper, project, usesMapredApi }: MapperChoice,
): PanelSettings {
  const builtinFormat = findBuiltinFormat(settings.format);
  const api = usesMapredApi ? 'mapred' : 'mapreduce';
  const equivalentFormat =
    usesMapredApi === undefined || builtinFormat?.api === api
      ? undefined
      : BUILTIN_FORMATS.find(
          (candidate) => candidate.api === api && candidate.registration === builtinFormat?.registration,
        );
  return { ...settings, format: equivalentFormat?.id ?? settings.format, mapper, project };
}
