package dev.treadle.agent;

import static java.lang.constant.ConstantDescs.MTD_void;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.internal.weave.WeaveCounts;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ChildJvm.Result;
import java.io.ObjectStreamClass;
import java.io.Serializable;
import java.lang.classfile.ClassFile;
import java.lang.classfile.Label;
import java.lang.constant.ClassDesc;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Which classes are woven, and what becomes of those that cannot be. */
class WeavingChoiceIT {
    private static final String VERBOSE = "-Dtreadle.weave.verbose=true";

    @Test
    void theLongestMatchingEntryDecides() throws Exception {
        Result result = ChildJvm.agent()
                .flags(VERBOSE, "-Dtreadle.weave.include=acme.*, acme.db.hot", "-Dtreadle.weave.exclude= acme.db")
                .run(Defines.class, "acme.A", "acme.db.B", "acme.db.hot.C", "acme.dbx.D", "acmes.E");
        assertThat(result.successfulOut()).isEqualTo("3 woven, 0 skipped");
        assertThat(result.err().lines())
                .containsExactly("treadle: wove acme.A", "treadle: wove acme.db.hot.C", "treadle: wove acme.dbx.D");
    }

    @Test
    void weavingCanBeSwitchedOff() throws Exception {
        assertThat(ChildJvm.agent().flags(VERBOSE, "-Dtreadle.weave=off").run(Defines.class, "acme.A"))
                .isEqualTo(new Result(0, "0 woven, 0 skipped", ""));
    }

    @Test
    void aClassThatCannotBeWovenRunsIsCountedAndIsNamed() throws Exception {
        String[] classes = {"acme.Huge", "acme.Sandboxed", "acme.Old", "acme.Odd\033Name"};
        ChildJvm jvm = ChildJvm.agent().flags("-Dtreadle.weave.include=acme");
        assertThat(jvm.run(Defines.class, classes)).isEqualTo(new Result(0, "2 woven, 2 skipped", ""));
        assertThat(jvm.flags(VERBOSE).run(Defines.class, classes).err())
                .contains("did not weave acme.Huge: a method would pass 65,535 bytes")
                .contains("did not weave acme.Sandboxed: its loader hides java.lang.TreadleCheck")
                .contains("wove acme.Old", "wove acme.Odd")
                .doesNotContain("\033");
    }

    /** Generates and runs classes with a loop, each as its name describes. */
    static final class Defines extends ClassLoader {
        private final boolean sandbox;

        private Defines(boolean sandbox) {
            this.sandbox = sandbox;
        }

        static void main(String[] names) throws Exception {
            for (String name : names) {
                byte[] bytes = generate(name);
                new Defines(name.endsWith("Sandboxed"))
                        .defineClass(null, bytes, 0, bytes.length)
                        .getMethod("run")
                        .invoke(null);
            }
            System.out.print(WeaveCounts.woven() + " woven, " + WeaveCounts.skipped() + " skipped");
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (sandbox && !name.equals("java.lang.Object")) throw new ClassNotFoundException(name);
            return super.loadClass(name, resolve);
        }

        private static byte[] generate(String name) {
            int version = name.endsWith("Old") ? ClassFile.JAVA_1_VERSION : ClassFile.latestMajorVersion();
            int flags = ClassFile.ACC_PUBLIC | ClassFile.ACC_STATIC;
            return ClassFile.of()
                    .build(
                            ClassDesc.of(name),
                            type -> type.withVersion(version, 0).withMethodBody("run", MTD_void, flags, code -> {
                                for (int i = name.endsWith("Huge") ? 65_530 : 0; i > 0; i--) code.nop();
                                Label head = code.newBoundLabel();
                                code.iconst_0().ifne(head).return_();
                            }));
        }
    }

    @Test
    void serializationAndStackTracesSeeTheSameClass() throws Exception {
        Result woven = ChildJvm.agent().flags(VERBOSE).run(Described.class);
        assertThat(woven.err()).contains("wove " + Described.class.getName());
        assertThat(woven.successfulOut())
                .contains("because \"names[index]\" is null")
                .isEqualTo(ChildJvm.stock().run(Described.class).successfulOut());
    }

    @SuppressWarnings("serial") // Its computed serialVersionUID is the subject.
    static final class Described implements Serializable {
        static void main() {
            System.out.println(ObjectStreamClass.lookup(Described.class).getSerialVersionUID());
            String[] names = {"a", "b", null};
            try {
                for (int index = 0; ; index++) {
                    System.out.println(names[index].length());
                }
            } catch (NullPointerException e) {
                System.out.println(e.getMessage() + List.of(e.getStackTrace()));
            }
        }
    }
}
