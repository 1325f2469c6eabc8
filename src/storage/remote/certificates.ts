// Loads the system's certificate authorities. Node trusts only its bundled list, which VS Code extends only
// in the extension host.
import fs from 'node:fs';
import tls from 'node:tls';

const SYSTEM_BUNDLE_PATHS = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

const addedBundles = new Set<string>();
let context: tls.SecureContext | undefined;

/** Adds a PEM file of certificate authorities, such as an AWS profile's `ca_bundle`. */
export function addCertificateBundle(file: string): void {
  if (!addedBundles.has(file)) context = undefined;
  addedBundles.add(file);
}

/**
 * Creating the context is slow, so call this function only when required, such as after a certificate is
 * rejected.
 */
export function createSystemTrustContext(): tls.SecureContext {
  const { SSL_CERT_FILE, NODE_EXTRA_CA_CERTS, AWS_CA_BUNDLE } = process.env;
  const files = [
    SSL_CERT_FILE,
    NODE_EXTRA_CA_CERTS,
    AWS_CA_BUNDLE,
    ...addedBundles,
    ...SYSTEM_BUNDLE_PATHS,
  ].filter((file) => file !== undefined && fs.existsSync(file));
  context ??= tls.createSecureContext({
    ca: [
      ...tls.rootCertificates,
      ...tls.getCACertificates('system'),
      ...files.map((file) => fs.readFileSync(file!, 'utf8')),
    ],
  });
  return context;
}
