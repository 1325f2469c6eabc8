// The output formats that the "Copy as" menu offers for a job.
import { t } from '@vscode/l10n';
import type { CopyAsFormat } from '../../common/protocol/messages';
import { getFormatFamily } from '../../engine/registry/formats';
import type { CopySource } from './copy-as';
import { splitReaderOptions } from './dataframe-code';

export interface CopyChoice {
  form: CopyAsFormat;
  label: string;
  description?: string;
}

export function getCopyChoices({ job, api }: Pick<CopySource, 'job' | 'api'>): CopyChoice[] {
  const { hasInputFormat } = getFormatFamily(job.format);
  const hadoopChoices: CopyChoice[] = [
    { form: 'flags', label: t('-D flags') },
    { form: 'xml', label: 'XML' },
    { form: 'java', label: 'Java' },
  ];
  const options = hasInputFormat ? [] : Object.keys(splitReaderOptions(job.conf).options);
  const submitChoice: CopyChoice = {
    form: 'submit',
    label: t('spark-submit flags'),
    description:
      options.length > 0 ? t('Your code must set these options: {0}', options.join(', ')) : undefined,
  };
  return [
    ...(hasInputFormat ? hadoopChoices : []),
    { form: 'spark', label: 'Spark (Python)' },
    { form: 'scala', label: 'Spark (Scala)' },
    // With the old API (mapred), the split count is an argument in the code, and no spark-submit property can
    // override it.
    ...(api === 'mapreduce' ? [submitChoice] : []),
    { form: 'cli', label: t('inputformat command') },
  ];
}
