import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { t } from '@vscode/l10n';
import type { Conf } from '../../common/data/job';
import { InputError } from '../../common/errors';
import { decodeBuffer } from '../../common/formatting/encodings';
import { JobXmlParser, type XmlResource } from '../../engine/conf/job-xml';
import { withCurrentKeys } from '../../engine/conf/keys';
import { type FileFinding, parseSparkDefaults } from '../../engine/conf/spark-defaults';

const MAX_FILE_BYTES = 16 * 2 ** 20;

/** Returns undefined unless `file` is a regular file. `text` is decoded with XML's encoding detection. */
function readFile(file: string): (XmlResource & { bytes: Buffer }) | undefined {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) return undefined;
  if (stats.size > MAX_FILE_BYTES)
    throw new InputError(
      t('The configuration file exceeds the limit of {0} MiB.', MAX_FILE_BYTES / 2 ** 20),
      {
        path: file,
        remedy: t('Check that the path refers to a Hadoop or Spark configuration file.'),
      },
    );
  const bytes = fs.readFileSync(file);
  return { path: fs.realpathSync(file), bytes, text: decodeBuffer(bytes, { defaultEncoding: 'utf-8' }) };
}

/**
 * Returns the merged properties of Hadoop XML files and Spark properties files, applying each kind in order.
 * Spark properties override Hadoop properties, including final properties, because Spark sets its properties
 * after Hadoop loads its resources. XML includes must be local files.
 */
export function readConfFiles(files: string[], onFinding?: (finding: FileFinding) => void): Conf {
  const xml = new JobXmlParser((href, from) =>
    readFile(href.startsWith('file:/') ? fileURLToPath(href) : path.resolve(path.dirname(from), href)),
  );
  const sparkProperties = files.flatMap((file) => {
    const resource = readFile(file);
    if (!resource)
      throw new InputError(t('The configuration file does not exist.'), {
        path: file,
        remedy: t('Check the spelling; names are case-sensitive.'),
      });
    if (resource.text.trimStart().startsWith('<')) {
      xml.addResource(resource);
      return [];
    }
    if (resource.bytes.includes(0) && resource.text.replaceAll('\0', '').includes('spark.'))
      throw new InputError(
        t('Spark reads its configuration as UTF-8, and would find no properties in this file.'),
        {
          path: file,
          remedy: t('Save the file as UTF-8, without a byte order mark.'),
        },
      );
    const { properties, findings } = parseSparkDefaults(file, resource.bytes.toString());
    for (const finding of findings) onFinding?.(finding);
    return properties;
  });
  return { ...withCurrentKeys(xml.properties), ...withCurrentKeys(sparkProperties) };
}
