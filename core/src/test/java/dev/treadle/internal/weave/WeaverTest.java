package dev.treadle.internal.weave;

import static java.lang.constant.ConstantDescs.MTD_void;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.MethodModel;
import java.lang.classfile.instruction.DiscontinuedInstruction.JsrInstruction;
import java.lang.classfile.instruction.DiscontinuedInstruction.RetInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.constant.ClassDesc;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** M4: where checks go, and what happens to class files that cannot take them. */
@Timeout(60)
class WeaverTest {
    private final Weaver weaver = new Weaver("java/lang/Thread", "onSpinWait", "yield");

    @Test
    void eachShapeGetsItsChecks() throws Exception {
        byte[] woven = weaver.weave(shapes());
        Map<String, Integer> expected = Arrays.stream(Shapes.class.getDeclaredMethods())
                .collect(Collectors.toMap(
                        Method::getName,
                        method -> method.getAnnotation(Shapes.Checks.class).value()));
        assertThat(checks(woven)).containsAllEntriesOf(expected);
        verify(woven);
    }

    @Test
    void aWovenClassIsNotWovenAgain() throws IOException {
        assertThat(weaver.weave(weaver.weave(shapes()))).isNull();
    }

    @Test
    void anOldClassWithSubroutinesIsWoven() throws Exception {
        byte[] woven = weaver.weave(generate(ClassFile.JAVA_1_VERSION, code -> {
            Label head = code.newBoundLabel();
            Label subroutine = code.newLabel();
            code.with(JsrInstruction.of(subroutine)).goto_(head);
            code.labelBinding(subroutine).astore(0).with(RetInstruction.of(0));
        }));
        assertThat(checks(woven)).containsEntry("run", 1);
        verify(woven);
    }

    @Test
    void aMethodIsNotPushedPastTheLengthThatHotSpotCompiles() {
        assertThat(weaver.weave(endlessLoop(0, 7996))).isNotNull();
        assertThat(weaver.weave(endlessLoop(0, 7997))).isNull();
        assertThat(weaver.weave(endlessLoop(0, 8001))).isNotNull();
    }

    @Test
    void aMethodAtTheLimitOfItsLengthIsRefused() throws Exception {
        verify(weaver.weave(endlessLoop(65_528, 3)));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> weaver.weave(endlessLoop(65_529, 3)))
                .withMessageContaining("65,535");
    }

    @Test
    void aJumpAtTheLimitOfItsReachIsRefused() throws Exception {
        verify(weaver.weave(endlessLoop(0, 32_767)));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> weaver.weave(endlessLoop(0, 32_768)))
                .withMessageContaining("32,767");
    }

    @Test
    void aFullConstantPoolIsRefused() {
        byte[] full = generate(ClassFile.latestMajorVersion(), code -> {
            for (int i = 0; code.constantPool().size() < 65_530; i++)
                code.constantPool().intEntry(i);
            code.goto_(code.newBoundLabel());
        });
        assertThatIllegalArgumentException()
                .isThrownBy(() -> weaver.weave(full))
                .withMessageContaining("constant pool");
    }

    @Test
    void damagedClassesAreWovenOrRefusedWithAReason() throws IOException {
        byte[] whole = shapes();
        var random = new Random(1);
        int refused = 0;
        for (int round = 0; round < 20_000; round++) {
            byte[] damaged = Arrays.copyOf(whole, round % 10 == 0 ? 1 + random.nextInt(whole.length) : whole.length);
            damaged[random.nextInt(damaged.length)] = (byte) random.nextInt();
            try {
                weaver.weave(damaged);
            } catch (IllegalArgumentException e) {
                assertThat(e.getMessage()).isNotBlank();
                refused++;
            }
        }
        assertThat(refused).isBetween(1000, 19_000);
    }

    private static byte[] shapes() throws IOException {
        try (InputStream in = Shapes.class.getResourceAsStream("Shapes.class")) {
            return in.readAllBytes();
        }
    }

    private static byte[] endlessLoop(int bytesBefore, int loopBytes) {
        return generate(ClassFile.latestMajorVersion(), code -> {
            for (int i = 0; i < bytesBefore; i++) code.nop();
            Label head = code.newBoundLabel();
            for (int i = 3; i < loopBytes; i++) code.nop();
            code.goto_(head);
        });
    }

    private static byte[] generate(int version, Consumer<CodeBuilder> body) {
        return ClassFile.of()
                .build(
                        ClassDesc.of("Generated"),
                        type -> type.withVersion(version, 0)
                                .withMethodBody("run", MTD_void, ClassFile.ACC_STATIC, body));
    }

    private static Map<String, Integer> checks(byte[] woven) {
        return ClassFile.of().parse(woven).methods().stream()
                .collect(Collectors.toMap(method -> method.methodName().stringValue(), WeaverTest::countChecks));
    }

    private static int countChecks(MethodModel method) {
        return (int) method.code()
                .orElseThrow()
                .elementStream()
                .filter(element -> element instanceof InvokeInstruction call
                        && call.owner().name().equalsString("java/lang/Thread"))
                .count();
    }

    /** Initializing a class makes the JVM verify it. */
    private static void verify(byte[] bytes) throws ClassNotFoundException {
        var loader = new ClassLoader(WeaverTest.class.getClassLoader()) {
            final Class<?> type = defineClass(null, bytes, 0, bytes.length);
        };
        assertThat(Class.forName(loader.type.getName(), true, loader)).isSameAs(loader.type);
    }
}
