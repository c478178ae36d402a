/** Maven and Gradle download their JUnit support only when there is a test to run. */
class DownloadTest {
    @org.junit.jupiter.api.Test
    void runs() {}
}
