// Re-exports every import from the AWS packages. This module is a separate bundle in dist, loaded for the
// first S3 path.
export { isVirtualHostableS3Bucket, partition } from '@aws-sdk/core/client';
export {
  fromEnv,
  fromIni,
  fromNodeProviderChain,
  fromTemporaryCredentials,
} from '@aws-sdk/credential-providers';
export { Sha256 } from '@smithy/core/checksum';
export { loadSharedConfigFiles } from '@smithy/core/config';
export { escapeUri } from '@smithy/core/protocols';
export { SignatureV4 } from '@smithy/signature-v4';
