package dev.treadle.internal.jdk;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.ChildJvm;
import java.lang.foreign.MemorySegment;
import java.lang.management.ClassLoadingMXBean;
import java.lang.management.ManagementFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class NativeCallTest {
    /** One thread that still compiled the downcall would end the JNI references of another, and suspension with them. */
    @Test
    void theJdkHasNothingLeftToCompileOnceCallsCanBeMade() throws Exception {
        assertThat(ChildJvm.library().flags("-Xint").run(Calls.class).successfulOut())
                .isEqualTo("0 classes\n");
    }

    static final class Calls {
        static void main() {
            JavaBase.open();
            ClassLoadingMXBean classes = ManagementFactory.getClassLoadingMXBean();
            MemorySegment function = NativeCall.inLibc("getppid");
            long before = classes.getTotalLoadedClassCount();
            for (int i = 0; i < 1000; i++) NativeCall.call(function, 0, 0, 0, 0, 0, 0);
            long loaded = classes.getTotalLoadedClassCount() - before;
            IO.println(loaded + " classes");
        }
    }
}
