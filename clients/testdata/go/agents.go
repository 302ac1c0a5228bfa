package main

import (
	"context"
	"net/http"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
)

// An agent holds one conversation. It runs tools until the model has no more
// calls, and returns the model's last text.
type agent func(ctx context.Context, prompt string) (string, error)

func chatAgent(client *http.Client, streamed bool) agent {
	sdk := openai.NewClient(option.WithHTTPClient(client))
	params := openai.ChatCompletionNewParams{Model: "stand-in"}
	ask := func(ctx context.Context) (*openai.ChatCompletion, error) {
		if !streamed {
			return sdk.Chat.Completions.New(ctx, params)
		}
		stream, whole := sdk.Chat.Completions.NewStreaming(ctx, params), openai.ChatCompletionAccumulator{}
		for stream.Next() {
			whole.AddChunk(stream.Current())
		}
		return &whole.ChatCompletion, stream.Err()
	}
	return func(ctx context.Context, prompt string) (string, error) {
		for params.Messages = append(params.Messages, openai.UserMessage(prompt)); ; {
			reply, err := ask(ctx)
			if err != nil {
				return "", err
			}
			choice := reply.Choices[0]
			if params.Messages = append(params.Messages, choice.Message.ToParam()); choice.FinishReason != "tool_calls" {
				return choice.Message.Content, nil
			}
			for _, call := range choice.Message.ToolCalls {
				params.Messages = append(params.Messages, openai.ToolMessage(runTool(call.Function.Name, call.Function.Arguments), call.ID))
			}
		}
	}
}

// responsesAgent leaves its history with the provider.
func responsesAgent(client *http.Client, streamed bool) agent {
	sdk := openai.NewClient(option.WithHTTPClient(client))
	params := responses.ResponseNewParams{Model: "stand-in"}
	ask := func(ctx context.Context) (*responses.Response, error) {
		if !streamed {
			return sdk.Responses.New(ctx, params)
		}
		stream, last := sdk.Responses.NewStreaming(ctx, params), responses.Response{}
		for stream.Next() {
			last = stream.Current().Response
		}
		return &last, stream.Err()
	}
	return func(ctx context.Context, prompt string) (string, error) {
		for params.Input = (responses.ResponseNewParamsInputUnion{OfString: openai.String(prompt)}); ; {
			reply, err := ask(ctx)
			if err != nil {
				return "", err
			}
			params.PreviousResponseID, params.Input = openai.String(reply.ID), responses.ResponseNewParamsInputUnion{}
			for _, item := range reply.Output {
				if call := item.AsFunctionCall(); item.Type == "function_call" {
					output := responses.ResponseInputItemFunctionCallOutputParam{CallID: openai.String(call.CallID)}
					output.Output.OfString = openai.String(runTool(call.Name, call.Arguments))
					params.Input.OfInputItemList = append(params.Input.OfInputItemList, responses.ResponseInputItemUnionParam{OfFunctionCallOutput: &output})
				}
			}
			if params.Input.OfInputItemList == nil {
				return reply.OutputText(), nil
			}
		}
	}
}

func anthropicAgent(client *http.Client, streamed bool) agent {
	sdk := anthropic.NewClient(anthropicoption.WithHTTPClient(client))
	params := anthropic.MessageNewParams{Model: "stand-in", MaxTokens: 1024}
	ask := func(ctx context.Context) (*anthropic.Message, error) {
		if !streamed {
			return sdk.Messages.New(ctx, params)
		}
		stream, whole := sdk.Messages.NewStreaming(ctx, params), anthropic.Message{}
		for stream.Next() {
			if err := whole.Accumulate(stream.Current()); err != nil {
				return nil, err
			}
		}
		return &whole, stream.Err()
	}
	return func(ctx context.Context, prompt string) (string, error) {
		for next := []anthropic.ContentBlockParamUnion{anthropic.NewTextBlock(prompt)}; ; {
			params.Messages = append(params.Messages, anthropic.NewUserMessage(next...))
			reply, err := ask(ctx)
			if err != nil {
				return "", err
			}
			params.Messages, next = append(params.Messages, reply.ToParam()), nil
			text := ""
			for _, block := range reply.Content {
				if text += block.Text; block.Type == "tool_use" {
					next = append(next, anthropic.NewToolResultBlock(block.ID, runTool(block.Name, string(block.Input)), false))
				}
			}
			if reply.StopReason != anthropic.StopReasonToolUse {
				return text, nil
			}
		}
	}
}
