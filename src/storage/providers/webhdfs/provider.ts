import { t } from '@vscode/l10n';
import { getPathRoot, getScheme } from '../../../engine/fs/path';
import type { StoreProvider } from '../../remote/provider';
import { createWebHdfsEndpoint, type WebHdfsEndpoint } from './endpoint';
import { WEBHDFS_SCHEMES } from './schemes';

function checkAddress(address: string): string | undefined {
  if (/[?&]delegation=/i.test(address))
    return t(
      'Remove the token from the address, because addresses are saved. Use "Set WebHDFS Delegation Token…" to store the token securely.',
    );
  return /^[^@]*:[^@]*@/.test(getPathRoot(address).split('//')[1] ?? '')
    ? t('Remove the password from the address, because addresses are saved.')
    : undefined;
}

export const WEBHDFS_PROVIDER: StoreProvider<WebHdfsEndpoint> = {
  schemes: [...WEBHDFS_SCHEMES.keys()],
  hasBuckets: false,
  hasProfiles: false,
  needsExtraJars: false,
  createEndpoint: (root, conf, { webhdfs = {} }) =>
    createWebHdfsEndpoint(root, WEBHDFS_SCHEMES.get(getScheme(root)!)!, conf, webhdfs),
  checkAddress,
};
