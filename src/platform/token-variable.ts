/**
 * The environment variable with the delegation tokens, which no child process inherits. The constant has its
 * own module, so that importing the constant does not load the code that starts processes.
 */
export const TOKEN_VARIABLE = 'INPUTFORMAT_WEBHDFS_TOKEN';
