use super::flags;

#[test]
fn python_reports_only_a_silent_catch_of_everything() {
    let source = "try: f()
except KeyError: pass
except (OSError, Exception) as error: BAD
    pass
try: f()
except Exception:
    # The cache is only a speed-up.
    pass
except BaseException: log()
except: BAD
    pass  # TODO
";
    flags("python.error.swallowed", "a.py", source);
}

#[test]
fn javascript_and_go() {
    let source = "try { f() } catch (e) {} BAD\ntry { f() } catch { /* optional */ }\ntry { f() } catch { g() }\n\
        try { f() } catch (_) {}\ntry { await socket.close() } catch {}\n";
    flags("javascript.error.swallowed", "a.js", source);
    let source = "package a
func f() {
	if err := g(); err != nil { BAD
	}
	if err != nil {
		// The file may not exist yet.
	}
	if err != nil {
		return
	}
}
";
    flags("go.error.swallowed", "a.go", source);
}
