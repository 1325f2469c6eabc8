// Loaded first in each thread that a TypeScript reader starts.
import { installWriteGuard } from './write-guard';

installWriteGuard();
