package wire

import "belay/inspect/wire/jsondoc"

// routing returns what [Request.Routing] holds.
func routing(root *jsondoc.Node) (members string) {
	const longest = 2 << 10
	for key, value := range root.Members() {
		switch {
		case len(value.Raw()) > longest:
		case key == "model", key == "anthropic_version", key == "inference_geo", key == "provider", key == "keep_alive":
			members += `"` + key + `":` + value.Raw() + ","
		case key == "options" && value.Get("num_ctx") != nil:
			// Ollama loads the model again for another size of context.
			members += `"options":{"num_ctx":` + value.Get("num_ctx").Raw() + "},"
		}
	}
	return members
}
