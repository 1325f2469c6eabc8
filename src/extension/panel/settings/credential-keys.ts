import type { Conf } from '../../../common/data/job';
import { S3_ANONYMOUS_KEY, S3_PROFILE_KEY } from '../../../engine/conf/s3-keys';

/** The job properties that select S3 credentials. An empty object selects the default credentials. */
export type S3CredentialsConf = Conf;

const isCredentialsEntry = ([key]: [string, string]): boolean =>
  key === S3_PROFILE_KEY || key === S3_ANONYMOUS_KEY;

export const getCredentialsChoice = (conf: Conf): S3CredentialsConf =>
  Object.fromEntries(Object.entries(conf).filter(isCredentialsEntry));

export function withCredentialsChoice(conf: Conf, credentialsChoice: S3CredentialsConf | undefined): Conf {
  if (!credentialsChoice) return conf;
  return {
    ...Object.fromEntries(Object.entries(conf).filter((entry) => !isCredentialsEntry(entry))),
    ...credentialsChoice,
  };
}
