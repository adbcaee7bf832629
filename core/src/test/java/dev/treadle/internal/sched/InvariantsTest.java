package dev.treadle.internal.sched;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Go;
import dev.treadle.testing.ChildJvm;
import org.junit.jupiter.api.Test;

class InvariantsTest {
    @Test
    void aBrokenRuleEndsATestsJvmAndSaysWhich() throws Exception {
        ChildJvm.Result result = ChildJvm.library().run(UsesALentQueue.class);
        assertThat(result.status()).isEqualTo(70);
        assertThat(result.err()).contains("only a P's owner pushes to its queue or polls it", "UsesALentQueue");
    }

    /** Sysmon could take the P from under this goroutine at any moment. */
    static final class UsesALentQueue {
        static void main() {
            var _ = Go.run(() -> Machine.current().processor.pollLocal());
        }
    }
}
