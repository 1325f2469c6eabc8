import { t } from '@vscode/l10n';
import type { HadoopApi, Conf, FormatOption } from '../../common/data/job';
import * as keys from '../conf/keys';
import type { Planner } from '../planners/planner';
import type { FormatFamily } from './family';
import type { FileFormatDescriptor } from './file-format';
import type { FileInputFormat } from './file-input-format';

/** Describes a built-in InputFormat to the panel, the command line and the findings. */
export interface FormatRegistration {
  name: string;
  /** The package of the class in the old API, if the package is not `org.apache.hadoop.mapred`. */
  mapredPackage?: string;
  /**
   * For a format that is not part of Hadoop: its Maven artifact and, for each API, its id, its Java class and
   * the configuration that the class requires.
   */
  library?: Record<HadoopApi, { id: string; className: string; requiredConf?: Conf }> & { artifact: string };
  /** Defaults to `HADOOP_FAMILY`. */
  family?: FormatFamily;
  planner: Planner;
  /** The file format that the InputFormat reads. */
  fileFormat: FileFormatDescriptor;
  /** The simple names of the key class and the value class. Unset if each file specifies these classes. */
  keyValueClasses?: [key: string, value: string];
  /**
   * Returns a one-line description. `getSummary` and `getOptions` are functions so that their text is
   * translated after the language is set.
   */
  getSummary(): string;
  /**
   * Returns the format-specific options. The options of the planner and of file listing are added separately.
   */
  getOptions(api: HadoopApi): FormatOption[];
  createFormat(api: HadoopApi): FileInputFormat<unknown, unknown>;
}

export function getLineOptions(): FormatOption[] {
  return [
    { key: keys.MAX_LINE_LENGTH, label: t('Max line length'), type: 'size', isAdvanced: true },
    {
      key: keys.BUFFER_SIZE,
      label: t('Buffer size'),
      type: 'size',
      default: String(keys.DEFAULT_BUFFER_SIZE),
      isAdvanced: true,
    },
  ];
}
