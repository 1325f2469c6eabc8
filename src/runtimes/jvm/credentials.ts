import { t } from '@vscode/l10n';
import type { Conf, WebHdfsCredentials, Job } from '../../common/data/job';
import { InputError } from '../../common/errors';
import { getPathRoot } from '../../engine/fs/path';
import { getToken, parseServer } from '../../storage/providers/webhdfs/servers';

/** The credentials that WebHdfsCredentials.java and S3aCredentials.java read. */
export interface BridgeCredentials {
  user?: string;
  tokens: { root: string; token: string }[];
  /** Properties to add to the job's configuration if the job reads S3. The values contain secrets. */
  s3a?: Conf;
}

/**
 * Returns the user and the tokens for the servers in `paths`. Server URIs are not normalized, since Hadoop's
 * name service ids are case-sensitive and the default port depends on the Hadoop version.
 */
export function getJobCredentials({ paths }: Job, credentials: WebHdfsCredentials = {}): BridgeCredentials {
  const roots = [...new Set(paths.filter((path) => parseServer(path)).map(getPathRoot))];
  const tokens = roots.flatMap((root) => {
    const token = getToken(credentials, root);
    if (token?.includes(':'))
      throw new InputError(
        t("Hadoop's WebHDFS client does not support password authentication to a gateway."),
        {
          remedy: t('Use a built-in or TypeScript format, or copy the data to the local file system.'),
        },
      );
    return token ? [{ root, token }] : [];
  });
  return { user: (roots.length > 0 && credentials.user) || undefined, tokens };
}
