// The artifacts that S3A needs for reading. The POM of hadoop-aws depends on the complete AWS SDK bundle,
// which is hundreds of megabytes, so individual SDK modules are listed instead.
import { type MavenArtifact, COMMONS_LOGGING } from '../classpath/maven-central';

const createArtifacts = (group: string, version: string, hashes: Record<string, string>): MavenArtifact[] =>
  Object.entries(hashes).map(([name, sha256]) => [`${group}:${name}:${version}`, sha256]);

/** Hadoop's client jars contain these libraries only under shaded package names. */
const COMMON_ARTIFACTS: MavenArtifact[] = [
  COMMONS_LOGGING,
  ['commons-codec:commons-codec:1.23.0', '47504a3ce71d73a1b0af07675546b8d8c5af87f82ef12b6381f9eb3c17dd5a5b'],
  [
    'org.apache.commons:commons-lang3:3.22.0',
    '2ea88052c8662bf51874f4159467ba24b040b22dfd54d2596e11936896c76192',
  ],
  [
    'org.apache.httpcomponents:httpclient:4.5.14',
    'c8bc7e1c51a6d4ce72f40d2ebbabf1c4b68bfe76e732104b04381b493478e9d6',
  ],
  [
    'org.apache.httpcomponents:httpcore:4.4.16',
    '6c9b3dd142a09dc468e23ad39aad6f75a0f2b85125104469f026e52a474e464f',
  ],
];

const AWS_SDK_V2_ARTIFACTS: MavenArtifact[] = [
  ...createArtifacts('software.amazon.awssdk', '2.59.7', {
    annotations: 'd641023c2b68f207b2091a06ab8e7ea4b1ee31c319238f016b540ed396707ea1',
    'apache-client': '45cdff79824a393d5eecb4f4ccbdb595ef14d629ea483359d777b6b8ba949bc1',
    arns: '199a2491148f3b1463bdf3bda38274e595b8bc545056d3012bd0f4e584bbb16a',
    auth: '4051a167f8a6048576f971bb279139c1e2cc9327ec3921f432a3feb9419e282b',
    'aws-core': '13d072fa38bba6f6c4f194363be8c315c9a8bf79c153102ecb613e04c30c9244',
    'aws-query-protocol': 'd694bf9cfae00870d58b0734b743d84c9e7080e3586403763c3f7717b31158b9',
    'aws-xml-protocol': 'fdedcf1f3021a04708902d7758509f82837255f14515e74df4746b234e78be20',
    checksums: '933ec7a80933fffb88a55c9765899e55cd5f91a3b64b1f94a96f19867b04c4cc',
    'checksums-spi': 'e2aed109fcaa31bb72e07578c4a54e1fa58f582a8351d6171353357dfea9b4aa',
    'crt-core': '220690a35c1f936f2914d875788872a7e35599f19651c65b1af472e2bcf9046d',
    'endpoints-spi': 'df55f89dd200c59aff6ad4187fd298c6c73bf90b3f8c959bc0d17a6b707dba02',
    eventstream: '8f991d3d2fde181c192421e6d228612d163720279e62b6405d9197633173ceb7',
    'http-auth': 'ad6150e0b7d8750d571941782f4ce9483171548ba3149cedf326fa47c7261d42',
    'http-auth-aws': 'ce91a20787cb99136810b4e87cc5fe2833739df25c14475bfd67554decd14a3f',
    'http-auth-aws-eventstream': 'aa51c4f2e968ffb30b331261b88feac30168de099d5d3912267e137158b7ab5b',
    'http-auth-spi': '17fa4fa28f23601f4b6b51bf7fc2a2251a47b0b26d8edb56638bc611327c6e2a',
    'http-client-spi': 'f8e395268a7e58da192a0996c05deaf2604c2390e1db1f46d47e2654c41219d1',
    'identity-spi': '3c8810e8b6d88ae4fc7367d1936ce009fd113db4b5d0089802eb39b67b34a849',
    'json-utils': '4952894cca4554606f2790edbd2a542e55deed65dacda2718449ce2bccc7c2cc',
    'metrics-spi': '13cafc7dd96fabd61edd6748a90637a5e9f53734db1945fd88dbc4fd1c5586e2',
    profiles: '00451ebf1a419732584bf695dc88383e423350dddd1516678b1085ad8609f1e0',
    'protocol-core': '09a858327604b465aea25227ed9c3b437bd00edec08bbad5bf21d2b3aadb4dcc',
    regions: '0159efbf21b14fa685ccc52147a9438fb8fd6e4986f4ddf1f2766293e7ec7199',
    retries: '14a0e47ff4eba21075f51be3d90fedd7972d8fb33f409b7c2e25c307b110d617',
    'retries-spi': '708d2e22ce87492f2e24948e667ffe29146355c900e6ed2f914886ce60b6211a',
    s3: '1aaebdade16186696377381369c0abb88fa1d9d96f84b79798cfb44475c05f2a',
    's3-transfer-manager': '3847f31e4f33c3e012f959ba860e14f9d934774dfeba0ef45b5eb97ce57740d1',
    'sdk-core': '61577f2be85bb5fc6bea022a337db357ffe7b484054f765d08a47f12d88a3b10',
    sts: 'ddf56e4269b2087e6c84ef70291abeca9133a61f354a37f7ec3a37c4b9808bab',
    'third-party-jackson-core': '67fbd2ba6fa4aae9e529a227030efef07c3deb9c27ee36923eeb9eaa2f462667',
    utils: '358b3072e61f179f2cfaad17a632d12cde02ef104115fdb9e3372fb61fb258db',
    'utils-lite': 'ace0b5ed0afa0cb401de53b1a7f5b36f656ed4d2094213abdc3694b55f7c003f',
  }),
  [
    'org.reactivestreams:reactive-streams:1.0.4',
    'f75ca597789b3dac58f61857b9ac2e1034a68fa672db35055a8fb4509e325f28',
  ],
];

const ANALYTICS_ACCELERATOR: MavenArtifact = [
  'software.amazon.s3.analyticsaccelerator:analyticsaccelerator-s3:1.3.1',
  '4959a9747cbb479c73c3ffbcd479bee5b014f8b2880994585a8693fb9d24675e',
];

const AWS_SDK_V1_ARTIFACTS: MavenArtifact[] = [
  ...createArtifacts('com.amazonaws', '1.12.797', {
    'aws-java-sdk-core': '75c70d4a7a5b6f3ee3f1fc86b1c7f91106acba4769744791fa4159c4c35bfebc',
    'aws-java-sdk-dynamodb': 'e1659b0d9bf7888d0d2c720c59f3cde70eb238c4d05227bbf78c727e00d6caaf',
    'aws-java-sdk-kms': 'b74486c30294cd34062aa9acef627320df6ef5d61c2bd090b01e4de1f675f04a',
    'aws-java-sdk-s3': '322f60899f4f0ea16e94d2d2a8c2f059cc2e0204e11f1f26654e08cf2df590e7',
    'aws-java-sdk-sts': 'b933a68c629a30ac02a6dd08263adbc3fc2cf9f416f0eae2ae465af4d0b28bc3',
    'jmespath-java': '4c4a5f0dcf19f4f6d3a966d19ad73638e325d35db26183e5ca4c27eeb97e5d0f',
  }),
  ...createArtifacts('com.fasterxml.jackson.core', '2.17.2', {
    'jackson-annotations': '873a606e23507969f9bbbea939d5e19274a88775ea5a169ba7e2d795aa5156e1',
    'jackson-core': '721a189241dab0525d9e858e5cb604d3ecc0ede081e2de77d6f34fa5779a5b46',
    'jackson-databind': 'c04993f33c0f845342653784f14f38373d005280e6359db5f808701cfae73c0c',
  }),
  ['joda-time:joda-time:2.12.7', '385282b005818cfaccdbe8bd2429811e7e641782f2b88932a6b8ff51d668f616'],
];

export const getHadoopAwsCoordinates = (version: string): string => `org.apache.hadoop:hadoop-aws:${version}`;

/**
 * Returns undefined for a Hadoop `version` that may be incompatible with these modules, such as a vendor's
 * build, or 3.4.0, which also requires Netty.
 */
export function getS3aArtifacts(version: string): MavenArtifact[] | undefined {
  if (!/^3\.[3-5]\.\d+$/.test(version) || version === '3.4.0') return undefined;
  return [
    [getHadoopAwsCoordinates(version)],
    ...(version.startsWith('3.3.') ? AWS_SDK_V1_ARTIFACTS : [...AWS_SDK_V2_ARTIFACTS, ANALYTICS_ACCELERATOR]),
    ...COMMON_ARTIFACTS,
  ];
}
