export const ORC_MAGIC = 'ORC';
