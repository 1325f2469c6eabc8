import Mocha from 'mocha';

// Mocha loads a reporter from `module.exports`.
module.exports = class extends Mocha.reporters.Spec {
  override epilogue() {
    super.epilogue();
    const { passes, failures, pending } = this.stats;
    console.log(`${passes} passed, ${failures} failed${pending ? `, ${pending} skipped` : ''}`);
  }
};
