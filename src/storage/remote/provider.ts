import type { BlockSizeOption, Conf, StoreAccessOptions } from '../../common/data/job';
import type { Configuration } from '../../engine/conf/configuration';
import type { RemoteEndpoint } from './store';

/** The interface through which code outside a provider's directory uses one kind of remote store. */
export interface StoreProvider<StoreEndpoint extends RemoteEndpoint = RemoteEndpoint> {
  /** The URI schemes, in lower case. */
  schemes: string[];
  /** Whether the authority of an address is a bucket, so that the bare scheme lists the buckets. */
  hasBuckets: boolean;
  /** Whether the user selects credentials by profile. Otherwise a token is stored for each server. */
  hasProfiles: boolean;
  /** Whether a JVM needs jars in addition to Hadoop's client to read this store. */
  needsExtraJars: boolean;
  /** The option that sets the block size. Unset if the server reports block sizes. */
  blockSizeOption?: BlockSizeOption;
  /**
   * Creates the endpoint for the store at `root` from a job's configuration and credentials. Sends no
   * request.
   */
  createEndpoint(root: string, conf: Configuration, access: StoreAccessOptions): StoreEndpoint;
  /**
   * Returns the reason that `address` must not be accepted and saved, if any. The text never contains a
   * secret.
   */
  checkAddress(address: string): string | undefined;
  /**
   * Returns the properties that the VS Code settings add to `conf`. `getSetting` takes a name relative to
   * `inputformat`.
   */
  getDefaultConf?(conf: Conf, getSetting: (name: string) => string | undefined): Conf;
}
