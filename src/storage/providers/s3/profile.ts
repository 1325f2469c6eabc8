type AwsConfigSection = Partial<Record<string, string>>;

/**
 * Returns `requestedName`, or else the profile in the AWS environment variables. Undefined means the default
 * profile.
 */
export const resolveProfileName = (requestedName: string | undefined): string | undefined =>
  requestedName ?? (process.env.AWS_PROFILE || process.env.AWS_DEFAULT_PROFILE || undefined);

/** The AWS CLI treats keys as case-insensitive. */
function toLowerCaseKeys(section: AwsConfigSection = {}): AwsConfigSection {
  return Object.fromEntries(Object.entries(section).map(([key, value]) => [key.toLowerCase(), value]));
}

/**
 * Reads one profile from the AWS config and credentials files, with the `services` section that it
 * references.
 */
export async function readProfile(
  requestedName: string | undefined,
): Promise<{ name: string; profile?: AwsConfigSection; services: AwsConfigSection }> {
  const { loadSharedConfigFiles } = await import('./aws');
  const { configFile, credentialsFile } = await loadSharedConfigFiles({ ignoreCache: true });
  const name = resolveProfileName(requestedName) ?? 'default';
  if (!Object.hasOwn(configFile, name) && !Object.hasOwn(credentialsFile, name))
    return { name, services: {} };
  const [config, credentials] = [configFile[name], credentialsFile[name]].map(toLowerCaseKeys);
  // As in AWS tools, the credentials file takes precedence, and one set of access keys never combines values
  // from both files.
  if (credentials.aws_access_key_id) delete config.aws_session_token;
  const profile = { ...config, ...credentials };
  return { name, profile, services: { ...configFile[`services.${profile.services}`] } };
}
