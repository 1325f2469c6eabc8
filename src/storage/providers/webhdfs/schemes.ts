export interface WebHdfsScheme {
  protocol: 'http' | 'https';
  defaultPort: number;
}

export const WEBHDFS_SCHEMES = new Map<string, WebHdfsScheme>([
  ['webhdfs', { protocol: 'http', defaultPort: 9870 }],
  ['swebhdfs', { protocol: 'https', defaultPort: 9871 }],
]);
