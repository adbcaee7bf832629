package dev.treadle.internal.capability;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.agent.Misspeller;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ChildJvm.Result;
import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.lang.reflect.AccessFlag;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class CapabilityReportIT {
    @Test
    void everythingFitsThisJdk() throws Exception {
        Result result = ChildJvm.library().run(CapabilityReport.class);
        assertThat(misfits(result)).as(result.out()).isEmpty();
        assertThat(result.status()).isEqualTo(result.out().contains("DOES NOT FIT") ? 1 : 0);
        assertThat(result.err()).isEmpty();
    }

    @Test
    void allMisfitsAreReportedAtOnce(@TempDir Path directory) throws Exception {
        String agent = Misspeller.flag(
                directory,
                "CarrierWaits:yield0",
                "Prefetch$Chain:interruptLock",
                "SwitchNotices:yieldContinuation", // A method that is to be patched.
                "MainGoroutine:virtualThreadGroup", // One that patched code calls.
                "JdkFrames:wait0",
                "JdkThreads:Reference Handler");
        Result result = ChildJvm.library().flags(agent).run(CapabilityReport.class);
        assertThat(misfits(result))
                .as(result.out())
                .containsExactly(
                        Capability.CARRIER_WAITS,
                        Capability.FAST_SWITCHES,
                        Capability.PREFETCH,
                        Capability.LAUNCHER,
                        Capability.FRAME_NAMES,
                        Capability.THREAD_NAMES);
        assertThat(result.out()).contains("yieldX", "at CarrierWaits.java:", "Without it, treadle run fails.");
        assertThat(result.status()).isEqualTo(1);
    }

    /** A class that is not public serves one that is. */
    @Test
    void theTableHasEachPublicClassThatBindsSomething() throws IOException {
        var binders = new ArrayList<String>();
        for (String name : List.of("jdk", "os")) {
            try (Stream<Path> files = Files.list(Path.of("target/classes/dev/treadle/internal", name))) {
                for (Path file : files.toList()) {
                    ClassModel type = ClassFile.of().parse(file);
                    if (type.flags().has(AccessFlag.PUBLIC) && binds(type)) {
                        binders.add(type.thisClass().asSymbol().displayName().split("\\$", -1)[0]);
                    }
                }
            }
        }
        assertThat(binders)
                .contains("VirtualThreads", "KernelSlice", "SocketIdentity")
                .isSubsetOf(Stream.of(Capability.values())
                        .flatMap(capability -> capability.holders.stream())
                        .map(Class::getSimpleName)
                        .toList());
    }

    private static boolean binds(ClassModel type) {
        for (var entry : type.constantPool()) {
            if (entry instanceof MemberRefEntry member
                    && (member.owner().asSymbol().displayName() + "." + member.name())
                            .matches(
                                    "JavaBase.(load|lookup.*)|(JdkUnsafe|VmStructs|Libc|NativeCall|Downcalls)\\..*|Patch.<init>")) {
                return true;
            }
        }
        return false;
    }

    /** Leaves out kernel slices, which no container with a filter of system calls has. */
    private static List<Capability> misfits(Result result) {
        return Stream.of(Capability.values())
                .filter(capability -> capability != Capability.KERNEL_SLICES)
                .filter(capability ->
                        result.out().lines().noneMatch(line -> line.matches("\\w+ +" + capability.title + " +fits")))
                .toList();
    }
}
