import { t } from '@vscode/l10n';
import type { RequiredDownload } from '../consent';
import { formatFileCount } from './counts';
import { formatSize } from './sizes';

export const formatDownloadSize = ({ bytes, fileCount }: RequiredDownload): string =>
  fileCount === undefined
    ? formatSize(bytes)
    : t('{0} in {1}', formatSize(bytes), formatFileCount(fileCount));
